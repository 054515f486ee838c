-- +goose NO TRANSACTION
-- +goose Up

-- A player's row is the lock on their tokens and on their rate limit.
CREATE TABLE IF NOT EXISTS push_players (
    player_id uuid PRIMARY KEY REFERENCES players,
    opted_out boolean NOT NULL DEFAULT false
);

CREATE TABLE IF NOT EXISTS push_tokens (
    id            uuid PRIMARY KEY,
    provider      text NOT NULL,
    token         text COLLATE "C" NOT NULL,
    player_id     uuid NOT NULL REFERENCES push_players,
    session_id    uuid NOT NULL, -- With the epoch, the session that registered it last.
    epoch         bigint NOT NULL,
    package       text NOT NULL,
    sandbox       boolean NOT NULL,
    language      text NOT NULL,
    timezone      text NOT NULL,
    registered_at timestamptz NOT NULL, -- In real time, as logouts and the providers keep it.
    UNIQUE (provider, token)
);
CREATE INDEX IF NOT EXISTS push_tokens_player ON push_tokens (player_id);

-- One notification for one player: first the work to do, then the decision.
CREATE TABLE IF NOT EXISTS pushes (
    id           uuid PRIMARY KEY,
    player_id    uuid NOT NULL REFERENCES players,
    rule         text NOT NULL, -- Empty for an operator's test.
    cause        uuid NOT NULL, -- An event or a broadcast.
    bulk         boolean NOT NULL, -- Broadcasts queue apart, so that they delay nothing else.
    template     text NOT NULL,
    fillings     jsonb, -- For the placeholders. They can hold players' words, so they go with the decision.
    state        text NOT NULL DEFAULT 'pending',
    detail       text NOT NULL DEFAULT '',
    language     text NOT NULL DEFAULT '',
    created_at   timestamptz NOT NULL,
    due_at       timestamptz NOT NULL,
    expires_at   timestamptz NOT NULL,
    decided_at   timestamptz,
    attempts     integer NOT NULL DEFAULT 0,
    leased_until timestamptz, -- In real time: a process is sending it.
    answered     uuid[] NOT NULL DEFAULT '{}', -- The tokens that took it or refused it for good.
    devices      integer NOT NULL DEFAULT 0, -- How many took it.
    -- When it was counted against the player's limit, and what that was.
    admitted_at  timestamptz,
    limit_pushes integer,
    limit_per    interval,
    UNIQUE (player_id, cause, rule),
    CHECK ((state = 'pending') = (decided_at IS NULL))
);
CREATE INDEX IF NOT EXISTS pushes_due ON pushes (bulk, due_at) WHERE state = 'pending';
CREATE INDEX IF NOT EXISTS pushes_admitted ON pushes (player_id, admitted_at) WHERE admitted_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS pushes_created ON pushes (created_at, id);

-- One firing of a rule for an audience, which becomes pushes a chunk at a time.
CREATE TABLE IF NOT EXISTS push_broadcasts (
    id         uuid PRIMARY KEY,
    rule       text NOT NULL,
    player_id  uuid, -- Whose event it was.
    fillings   jsonb,
    state      text NOT NULL DEFAULT 'pending',
    due_at     timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    through    uuid, -- The last player so far.
    players    bigint NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS push_broadcasts_due ON push_broadcasts (due_at, id);
CREATE INDEX IF NOT EXISTS push_broadcasts_pending ON push_broadcasts (due_at) WHERE state = 'pending';
CREATE INDEX IF NOT EXISTS push_broadcasts_player ON push_broadcasts (player_id) WHERE player_id IS NOT NULL;

-- How far each rule's trigger has been followed.
CREATE TABLE IF NOT EXISTS push_cursors (
    rule    text PRIMARY KEY,
    through timestamptz NOT NULL
);

-- Finds a device's logouts, by the half of a session's id that stands for it. Built as those of 00011 are.
DROP INDEX CONCURRENTLY IF EXISTS revocations_logouts;
CREATE INDEX CONCURRENTLY revocations_logouts ON revocations (substr(uuid_send(id), 9), revoked_at) WHERE reason = 'logged_out';
