-- +goose Up

ALTER TABLE saves
    -- An operator wrote this version, and only a write that names it may replace it.
    ADD COLUMN restored     boolean NOT NULL DEFAULT false,
    -- A write that sets this to the version that it replaces puts that into the history.
    ADD COLUMN kept_version bigint,
    ADD COLUMN kept_at      timestamptz;

CREATE TABLE save_history (
    player_id   uuid NOT NULL REFERENCES players,
    version     bigint NOT NULL,
    client_ms   bigint NOT NULL,
    written_at  timestamptz NOT NULL,
    replaced_at timestamptz NOT NULL,
    size        integer NOT NULL,
    -- An operator replaced it, or a value of under half its size.
    lost        boolean NOT NULL,
    -- The policy has not looked at this player's versions since it came.
    fresh       boolean NOT NULL DEFAULT true,
    key         text COLLATE "C" NOT NULL,
    value       jsonb NOT NULL,
    PRIMARY KEY (player_id, key, version)
);
CREATE INDEX save_history_fresh ON save_history (player_id) WHERE fresh;
CREATE INDEX save_history_age ON save_history (replaced_at);

-- +goose StatementBegin
CREATE FUNCTION keep_save_version() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO save_history (player_id, key, version, client_ms, written_at, replaced_at, size, value, lost)
    VALUES (OLD.player_id, OLD.key, OLD.version, OLD.client_ms, OLD.written_at, NEW.written_at, OLD.size, OLD.value, NEW.restored OR NEW.size * 2 < OLD.size)
    -- A key that was deleted and forgotten counts its versions from 1 again.
    ON CONFLICT (player_id, key, version) DO UPDATE
    SET client_ms = excluded.client_ms, written_at = excluded.written_at, replaced_at = excluded.replaced_at,
        size = excluded.size, value = excluded.value, lost = excluded.lost, fresh = true;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER keep_version AFTER UPDATE ON saves FOR EACH ROW
    WHEN (NEW.kept_version = OLD.version AND OLD.value IS NOT NULL) EXECUTE FUNCTION keep_save_version();

-- The versions of a save that held a delivery's goods until a restore took them out again.
CREATE TABLE past_receipts (
    player_id     uuid NOT NULL REFERENCES players,
    save_key      text COLLATE "C" NOT NULL,
    delivery_id   uuid NOT NULL,
    from_version  bigint NOT NULL,
    below_version bigint NOT NULL,
    PRIMARY KEY (player_id, save_key, delivery_id, below_version)
);
