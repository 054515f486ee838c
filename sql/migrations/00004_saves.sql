-- +goose Up

CREATE TABLE saves (
    player_id    uuid NOT NULL REFERENCES players,
    client_ms    bigint NOT NULL,
    version      bigint NOT NULL,
    written_at   timestamptz NOT NULL,
    size         integer NOT NULL,
    -- Whether the last write found no value. It tells a writer that expected none that it was right.
    created      boolean NOT NULL,
    key          text COLLATE "C" NOT NULL,
    -- Of the last write's patch and deliveries, so that only a true repeat passes for one.
    digest       bytea,
    -- NULL is a deleted key, kept so that a delayed write cannot bring it back.
    value        jsonb,
    PRIMARY KEY (player_id, key)
) WITH (fillfactor = 70);

-- +goose StatementBegin
DO $$
BEGIN
    ALTER TABLE saves ALTER COLUMN value SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    RAISE NOTICE 'this PostgreSQL has no lz4; large saves will be slower';
END $$;
-- +goose StatementEnd

CREATE TABLE save_counts (
    player_id uuid PRIMARY KEY REFERENCES players,
    keys      integer NOT NULL
);

-- +goose StatementBegin
CREATE FUNCTION count_save_key() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    counted save_counts;
BEGIN
    INSERT INTO save_counts (player_id, keys)
    VALUES (coalesce(NEW.player_id, OLD.player_id), CASE WHEN NEW.value IS NULL THEN -1 ELSE 1 END)
    ON CONFLICT (player_id) DO UPDATE SET keys = save_counts.keys + excluded.keys
    RETURNING * INTO counted;
    -- Not a CHECK, because a batch needs to be told whose write to leave out.
    IF counted.keys > 1000 THEN
        RAISE check_violation USING CONSTRAINT = 'save_key_limit', DETAIL = counted.player_id;
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER count_insert AFTER INSERT ON saves FOR EACH ROW
    WHEN (NEW.value IS NOT NULL) EXECUTE FUNCTION count_save_key();
CREATE TRIGGER count_update AFTER UPDATE ON saves FOR EACH ROW
    WHEN ((OLD.value IS NULL) <> (NEW.value IS NULL)) EXECUTE FUNCTION count_save_key();
CREATE TRIGGER count_delete AFTER DELETE ON saves FOR EACH ROW
    WHEN (OLD.value IS NOT NULL) EXECUTE FUNCTION count_save_key();

-- +goose StatementBegin
CREATE FUNCTION forget_deleted_keys() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM saves WHERE player_id = NEW.player_id AND key IN (
        SELECT key FROM saves WHERE player_id = NEW.player_id AND value IS NULL AND key <> NEW.key
        ORDER BY written_at DESC OFFSET 999
    );
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- A player's last 1,000 deleted keys are remembered.
CREATE TRIGGER forget_deleted AFTER INSERT OR UPDATE ON saves FOR EACH ROW
    WHEN (NEW.value IS NULL) EXECUTE FUNCTION forget_deleted_keys();
