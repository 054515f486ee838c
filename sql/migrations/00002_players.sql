-- +goose Up

CREATE TABLE players (
    id         uuid PRIMARY KEY,
    nickname   text NOT NULL,
    created_at timestamptz NOT NULL
);

CREATE TABLE devices (
    hash      bytea PRIMARY KEY, -- Of the salt, the package and the device id.
    player_id uuid NOT NULL REFERENCES players,
    package   text NOT NULL
);
CREATE INDEX devices_player ON devices (player_id);

CREATE TABLE sessions (
    player_id   uuid NOT NULL REFERENCES players,
    id          uuid NOT NULL,
    expires_at  timestamptz NOT NULL,
    secret_hash bytea NOT NULL, -- Of the refresh token's random part.
    PRIMARY KEY (player_id, id)
);

-- Ended sessions whose access tokens have not expired yet.
CREATE TABLE revoked_sessions (
    id         uuid PRIMARY KEY,
    expires_at timestamptz NOT NULL,
    -- Pollers resume from a transaction id, because commit order is not time or sequence order.
    xid        bigint NOT NULL DEFAULT pg_current_xact_id()::text::bigint
);
CREATE INDEX revoked_sessions_xid ON revoked_sessions (xid);
