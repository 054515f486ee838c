-- +goose Up

CREATE TABLE players (
    id            uuid PRIMARY KEY,
    created_at    timestamptz NOT NULL,
    -- Tokens carry the epoch in which their session began. Raising it ends them all.
    session_epoch bigint NOT NULL DEFAULT 0,
    nickname      text NOT NULL
);

CREATE TABLE devices (
    hash      bytea PRIMARY KEY, -- Of the salt, the package and the device id.
    player_id uuid NOT NULL REFERENCES players,
    package   text NOT NULL
);
CREATE INDEX devices_player ON devices (player_id);

-- Sessions are not stored, only their ends. The id is a session's, or a player's for a whole epoch.
CREATE TABLE revocations (
    id         uuid NOT NULL,
    epoch      bigint NOT NULL,
    revoked_at timestamptz NOT NULL DEFAULT now(),
    -- Pollers resume from a transaction id, because commit order is not time or sequence order.
    xid        bigint NOT NULL DEFAULT pg_current_xact_id()::text::bigint,
    PRIMARY KEY (id, epoch)
);
CREATE INDEX revocations_xid ON revocations (xid);
