-- +goose Up

-- What one batch of save writes holds of the profile fields, until it is applied. A batch takes
-- its id while it has its saves locked, so ids are in the order of the writes to each key.
CREATE TABLE extractions (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    by_operator boolean NOT NULL DEFAULT false,
    players     uuid[] NOT NULL,
    keys        text[] NOT NULL,
    versions    bigint[] NOT NULL,
    excerpts    bytea[] NOT NULL
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
-- A row lives too briefly to repay compression.
ALTER TABLE extractions ALTER players SET STORAGE EXTERNAL, ALTER keys SET STORAGE EXTERNAL,
    ALTER versions SET STORAGE EXTERNAL, ALTER excerpts SET STORAGE EXTERNAL;

CREATE TABLE profiles (
    player_id  uuid PRIMARY KEY REFERENCES players,
    updated_at timestamptz NOT NULL,
    fields     json NOT NULL, -- Not jsonb, since it is read and written whole with every save.
    unreadable text NOT NULL  -- The fields that the last save had in another form, joined by spaces.
) WITH (fillfactor = 70, toast_tuple_target = 8160);
ALTER TABLE profiles ALTER fields SET STORAGE EXTERNAL;

CREATE TABLE vips (
    player_id  uuid PRIMARY KEY REFERENCES players,
    serial     bigint NOT NULL UNIQUE,
    created_at timestamptz NOT NULL
);

-- Not a sequence, which would leave gaps, nor the highest serial, which a deletion would give out again.
CREATE TABLE vip_counter (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    issued   bigint NOT NULL DEFAULT 0
);
INSERT INTO vip_counter DEFAULT VALUES;

CREATE TABLE fraud_cases (
    id           uuid PRIMARY KEY,
    player_id    uuid NOT NULL REFERENCES players,
    rule         text NOT NULL,
    action       text NOT NULL,
    state        text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'confirmed', 'dismissed')),
    created_at   timestamptz NOT NULL,
    last_seen_at timestamptz NOT NULL,
    hits         bigint NOT NULL,
    evidence     jsonb NOT NULL, -- Of the first hit.
    latest       jsonb NOT NULL,
    closed_by    text NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX fraud_cases_open ON fraud_cases (player_id, rule) WHERE state = 'open';
CREATE INDEX fraud_cases_player ON fraud_cases (player_id);
CREATE INDEX fraud_cases_created ON fraud_cases (created_at, id);
