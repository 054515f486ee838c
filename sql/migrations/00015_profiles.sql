-- +goose Up

-- What one batch of save writes holds of the profile fields, until it is applied. A batch takes
-- its id while it has its saves locked, so ids are in the order of the writes to each key.
CREATE TABLE extractions (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    excerpts bytea NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
ALTER TABLE extractions ALTER COLUMN excerpts SET STORAGE EXTERNAL; -- It lives too briefly to repay compression.

CREATE TABLE profiles (
    player_id  uuid PRIMARY KEY REFERENCES players,
    updated_at timestamptz NOT NULL,
    fields     jsonb NOT NULL,
    unreadable text NOT NULL -- The fields that the last save had in another form, joined by spaces.
) WITH (fillfactor = 70);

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
