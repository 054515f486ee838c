-- +goose Up

-- The one row that every process polls.
CREATE TABLE game_state (
    only_row          boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    clock_offset_ns   bigint NOT NULL DEFAULT 0 CHECK (clock_offset_ns >= 0),
    settings_revision bigint NOT NULL DEFAULT 0,
    -- Not derived from the game's secret, so that rotating the secret loses no account.
    device_salt       bytea NOT NULL DEFAULT uuid_send(gen_random_uuid())
);
INSERT INTO game_state DEFAULT VALUES;

-- A setting's highest version is in force. A NULL value is a deletion.
CREATE TABLE setting_versions (
    kind       text NOT NULL,
    name       text NOT NULL,
    version    bigint NOT NULL,
    value      jsonb,
    author     text NOT NULL,
    reason     text NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (kind, name, version)
);

CREATE TABLE operator_tokens (
    id         uuid PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    name       text NOT NULL,
    role       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    revoked_at timestamptz
);

CREATE TABLE audit (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    created_at timestamptz NOT NULL,
    actor      text NOT NULL,
    token_id   uuid,
    action     text NOT NULL,
    target     text NOT NULL,
    reason     text NOT NULL,
    before     jsonb,
    after      jsonb
);

CREATE TABLE idempotency_keys (
    caller      uuid NOT NULL,
    key         text COLLATE "C" NOT NULL,
    fingerprint bytea NOT NULL,
    reply       bytea,
    created_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (caller, key)
);
CREATE INDEX idempotency_keys_age ON idempotency_keys (created_at);

CREATE TABLE events (
    id          uuid PRIMARY KEY,
    type        text NOT NULL,
    version     integer NOT NULL,
    player_id   uuid,
    occurred_at timestamptz NOT NULL,
    payload     jsonb NOT NULL
);
