-- +goose Up

-- Its row lock numbers a room's entries in the order of their commits. It outlives them, so that no number comes twice.
CREATE TABLE chat_rooms (
    room      text COLLATE "C" PRIMARY KEY,
    head      bigint NOT NULL,
    active_at timestamptz NOT NULL,
    -- The two of a direct conversation.
    player_id uuid REFERENCES players,
    other_id  uuid CONSTRAINT other_player_id_fkey REFERENCES players
) WITH (fillfactor = 50);
CREATE INDEX chat_rooms_player ON chat_rooms (player_id) WHERE player_id IS NOT NULL;
CREATE INDEX chat_rooms_other ON chat_rooms (other_id) WHERE other_id IS NOT NULL;

CREATE TABLE chat_entries (
    id         uuid PRIMARY KEY,
    seq        bigint NOT NULL,
    target     bigint NOT NULL, -- The seq of the message that a removal removes.
    created_at timestamptz NOT NULL,
    removed_at timestamptz,
    player_id  uuid REFERENCES players,
    room       text COLLATE "C" NOT NULL,
    kind       text NOT NULL CHECK (kind IN ('message', 'removed', 'left')),
    text       text NOT NULL,
    key        text COLLATE "C" NOT NULL, -- The sender's idempotency key, if any.
    UNIQUE (room, seq)
);
CREATE INDEX chat_entries_player ON chat_entries (player_id);
CREATE INDEX chat_entries_created ON chat_entries (created_at, id);
CREATE UNIQUE INDEX chat_entries_key ON chat_entries (player_id, key) WHERE key <> '';

-- A report keeps a copy of the message, which may be gone before anyone looks.
CREATE TABLE chat_reports (
    id          uuid PRIMARY KEY,
    message_id  uuid NOT NULL,
    player_id   uuid NOT NULL REFERENCES players, -- Who wrote it.
    reporter_id uuid NOT NULL CONSTRAINT reporter_player_id_fkey REFERENCES players,
    room        text COLLATE "C" NOT NULL,
    text        text NOT NULL,
    reason      text NOT NULL,
    state       text NOT NULL CHECK (state IN ('open', 'removed', 'dismissed')),
    created_at  timestamptz NOT NULL,
    UNIQUE (message_id, reporter_id)
);
CREATE INDEX chat_reports_player ON chat_reports (player_id);
CREATE INDEX chat_reports_reporter ON chat_reports (reporter_id);
CREATE INDEX chat_reports_created ON chat_reports (created_at, id);

-- Who has a socket on which process.
CREATE TABLE presences (
    player_id  uuid NOT NULL,
    process_id uuid NOT NULL,
    since      timestamptz NOT NULL,
    PRIMARY KEY (player_id, process_id)
);
CREATE INDEX presences_process ON presences (process_id, player_id);
