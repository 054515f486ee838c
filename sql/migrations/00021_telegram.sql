-- +goose Up

-- Whether the bot may write to a Telegram user, who need not be a player yet.
CREATE TABLE telegram_chats (
    user_id     text COLLATE "C" PRIMARY KEY, -- As in identities.subject.
    state       text NOT NULL CHECK (state IN ('started', 'stopped')),
    cause       text NOT NULL,
    changed_at  timestamptz NOT NULL,
    -- The latest update that was applied. Its date comes first, since ids start anew after an idle week.
    update_date bigint NOT NULL DEFAULT 0,
    update_id   bigint NOT NULL DEFAULT 0
);

-- Slots up to planned_through have a broadcast, or will never have one.
CREATE TABLE telegram_schedules (
    name            text PRIMARY KEY,
    planned_through timestamptz NOT NULL
);

CREATE TABLE telegram_broadcasts (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    schedule     text NOT NULL,
    slot         timestamptz NOT NULL,
    template     text NOT NULL,
    state        text NOT NULL CHECK (state IN ('sending', 'done', 'too_late', 'overtaken', 'cancelled')),
    sent_through text COLLATE "C" NOT NULL DEFAULT '', -- A user's id, until the broadcast ends.
    stirred_at   timestamptz NOT NULL, -- The slot, and then the latest progress.
    sent         bigint NOT NULL DEFAULT 0,
    UNIQUE (schedule, slot)
);
CREATE INDEX telegram_broadcasts_sending ON telegram_broadcasts (id) WHERE state = 'sending';

-- A row is claimed before its message is sent, and only a postponed one can be claimed again.
CREATE TABLE telegram_messages (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    player_id    uuid NOT NULL REFERENCES players,
    template     text NOT NULL,
    slot         timestamptz NOT NULL,
    broadcast_id bigint NOT NULL REFERENCES telegram_broadcasts,
    state        text NOT NULL CHECK (state IN ('sending', 'sent', 'postponed', 'unknown', 'unreachable', 'refused', 'banned', 'template_error')),
    detail       text NOT NULL DEFAULT '',
    language     text NOT NULL DEFAULT '',
    tried_at     timestamptz NOT NULL,
    UNIQUE (player_id, template, slot)
);
CREATE INDEX telegram_messages_broadcast ON telegram_messages (broadcast_id, id);
CREATE INDEX telegram_messages_sending ON telegram_messages (id) WHERE state = 'sending';

-- Processes take turns to send. It goes by PostgreSQL's clock, the only one that they share.
CREATE TABLE telegram_turn (
    only_row     boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    serial       bigint NOT NULL DEFAULT 0,
    broadcast_id bigint NOT NULL DEFAULT 0, -- The one that had the latest turn.
    free_at      timestamptz NOT NULL DEFAULT 'epoch'
);
INSERT INTO telegram_turn DEFAULT VALUES;
