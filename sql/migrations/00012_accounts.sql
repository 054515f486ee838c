-- +goose Up

ALTER TABLE players
    ADD COLUMN delete_at timestamptz,
    -- Since when no device has it. An identity, a recovery code or support can still reach it.
    ADD COLUMN left_at   timestamptz;

-- A device signs in to player_id. It is that account's own unless via is set, which makes it a peer.
-- These columns have no foreign keys, since every new account would pay for them.
ALTER TABLE devices
    ADD COLUMN via      text, -- The type of the identity by which it joined.
    ADD COLUMN home_id  uuid, -- The account that it had before, and returns to.
    -- It is a WeChat or Telegram account, which signs in by the identity itself.
    ADD COLUMN mini_app boolean NOT NULL DEFAULT false,
    -- Part of each session's id, and new with each change of account. NULL stands for player_id.
    ADD COLUMN tag      uuid,
    -- What its last activation said.
    ADD COLUMN platform text NOT NULL DEFAULT '',
    ADD COLUMN build    text NOT NULL DEFAULT '',
    ADD COLUMN language text NOT NULL DEFAULT '',
    ADD COLUMN country  text NOT NULL DEFAULT '',
    ADD COLUMN address  text NOT NULL DEFAULT '';

ALTER TABLE revocations ADD COLUMN reason text NOT NULL DEFAULT '';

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

ALTER TABLE mailings ADD COLUMN erased bigint NOT NULL DEFAULT 0; -- Its items that went with their players.
ALTER TABLE notifications ADD COLUMN player_id uuid;
CREATE INDEX notifications_player ON notifications (player_id) WHERE player_id IS NOT NULL;
