-- +goose NO TRANSACTION
-- +goose Up

-- The revision of the settings that a version began. Those from before this column count as always there.
ALTER TABLE setting_versions ADD COLUMN IF NOT EXISTS revision bigint NOT NULL DEFAULT 0;
-- A default, so that it is right for what the release before this one writes too.
CREATE OR REPLACE FUNCTION next_settings_revision() RETURNS bigint LANGUAGE sql AS 'SELECT settings_revision + 1 FROM game_state';
ALTER TABLE setting_versions ALTER revision SET DEFAULT next_settings_revision();

-- Revision and facts are NULL where no rule judges the event: it has no player, or an earlier release wrote it.
ALTER TABLE events
    ADD COLUMN IF NOT EXISTS by_client boolean NOT NULL DEFAULT false,
    ADD COLUMN IF NOT EXISTS revision  bigint,
    ADD COLUMN IF NOT EXISTS facts     json;

-- The events of one statement, until they are judged.
CREATE TABLE IF NOT EXISTS event_backlog (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    occurred_at timestamptz NOT NULL,
    retry_at    timestamptz, -- Set for an event that failed, alone.
    type        text NOT NULL,
    events      uuid[] NOT NULL
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
ALTER TABLE event_backlog ALTER events SET STORAGE EXTERNAL;

-- When a device last left or joined an account. One that has only ever had one account has no row.
CREATE TABLE IF NOT EXISTS device_ties (
    hash      bytea NOT NULL,
    player_id uuid NOT NULL,
    tied_at   timestamptz NOT NULL,
    PRIMARY KEY (hash, player_id)
);
CREATE INDEX IF NOT EXISTS device_ties_player ON device_ties (player_id);

-- What conditions know of a player; no row for one who does not exist. Long fields are left out.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION player_facts(player uuid, instant timestamptz) RETURNS SETOF json LANGUAGE sql STABLE AS $$
    SELECT json_build_object(
        'ageDays', least(greatest(floor(date_part('epoch', instant - p.created_at) / 86400), 0), 36500)::int,
        'country', p.country, 'platform', p.platform, 'build', p.build,
        'deviceAccounts', (
            SELECT 1 + coalesce(max((
                SELECT count(*) FROM device_ties other
                WHERE other.hash = own.hash AND other.player_id <> player AND other.tied_at > instant - interval '720 hours'
            )), 0)
            FROM (
                SELECT d.hash FROM devices d WHERE d.player_id = player
                UNION ALL
                SELECT t.hash FROM device_ties t WHERE t.player_id = player AND t.tied_at > instant - interval '720 hours'
            ) own
        ),
        'fields', (
            SELECT json_object_agg(field.key, field.value) FROM profiles f, json_each(f.fields) field
            WHERE f.player_id = player AND octet_length(field.value::text) <= 256
        )
    )
    FROM players p WHERE p.id = player
$$;
-- +goose StatementEnd

-- Built as those of 00011 are.
DROP INDEX CONCURRENTLY IF EXISTS events_recent;
CREATE INDEX CONCURRENTLY events_recent ON events (player_id, type, occurred_at) WHERE player_id IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS events_player;
