-- +goose Up

-- The players first, as a wallet move locks them, so that a running server cannot deadlock with this.
ALTER TABLE players
    ADD COLUMN delete_at timestamptz,
    -- Since when no device has it. An identity, a recovery code or support can still reach it.
    ADD COLUMN left_at   timestamptz;

CREATE TABLE identities (
    type      text NOT NULL,
    subject   text COLLATE "C" NOT NULL,
    player_id uuid NOT NULL REFERENCES players, -- Its root.
    linked_at timestamptz NOT NULL,
    linked_by bytea NOT NULL, -- A device's hash.
    PRIMARY KEY (type, subject),
    UNIQUE (player_id, type)
);

CREATE TABLE recovery_codes (
    player_id  uuid PRIMARY KEY REFERENCES players,
    hash       bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL
);

CREATE TABLE invitations (
    player_id  uuid PRIMARY KEY REFERENCES players,
    inviter_id uuid CONSTRAINT inviter_player_id_fkey REFERENCES players, -- NULL once the inviter is deleted.
    created_at timestamptz NOT NULL,
    CHECK (inviter_id <> player_id)
);
CREATE INDEX invitations_inviter ON invitations (inviter_id);

CREATE TABLE deleted_players (
    player_id  uuid PRIMARY KEY,
    deleted_at timestamptz NOT NULL
);

-- Financial records outlive their player. Every move locks the player's row, and so finds a missing one.
ALTER TABLE balances DROP CONSTRAINT balances_player_id_fkey;
ALTER TABLE ledger DROP CONSTRAINT ledger_player_id_fkey;
ALTER TABLE deliveries DROP CONSTRAINT deliveries_player_id_fkey;
