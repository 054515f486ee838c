-- +goose NO TRANSACTION
-- +goose Up

-- No game API reply shows it.
ALTER TABLE players ADD COLUMN IF NOT EXISTS bot boolean NOT NULL DEFAULT false;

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

-- What conditions know of a player; no row for a bot, or for one who does not exist. Long fields are left out.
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
            FROM device_ties own WHERE own.player_id = player AND own.tied_at > instant - interval '720 hours'
        ),
        'fields', (
            SELECT json_object_agg(field.key, field.value) FROM profiles f, json_each(f.fields) field
            WHERE f.player_id = player AND octet_length(field.value::text) <= 256
        )
    )
    FROM players p WHERE p.id = player AND NOT p.bot
$$;
-- +goose StatementEnd

-- Each event takes along its player's facts and the revision of the settings, and waits to be judged by them.
-- Returns those that were new. It is a function so that a hot path can call it within its own statement.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION store_events(of_type text, of_version integer, on_clients_word boolean, instant timestamptz, ids uuid[], players uuid[], payloads jsonb[])
RETURNS uuid[] LANGUAGE plpgsql STRICT SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    stored uuid[];
    in_force bigint := (SELECT settings_revision FROM game_state);
BEGIN
    WITH fresh AS (
        INSERT INTO events (id, type, version, by_client, player_id, occurred_at, payload, facts, revision)
        SELECT w.id, of_type, of_version, on_clients_word, w.player_id, instant, w.payload, known.facts, CASE WHEN known.facts IS NOT NULL THEN in_force END
        FROM (SELECT unnest(ids) AS id, unnest(players) AS player_id, unnest(payloads) AS payload) w
        LEFT JOIN LATERAL (SELECT facts FROM player_facts(w.player_id, instant) facts LIMIT 1) known ON true
        ON CONFLICT DO NOTHING
        RETURNING id, revision
    ), waiting AS (
        INSERT INTO event_backlog (occurred_at, type, events) SELECT instant, of_type, array_agg(id) FROM fresh WHERE revision IS NOT NULL HAVING count(*) > 0
    )
    SELECT array_agg(id) INTO stored FROM fresh;
    RETURN stored;
END $$;
-- +goose StatementEnd

-- Built as those of 00011 are.
DROP INDEX CONCURRENTLY IF EXISTS events_recent;
CREATE INDEX CONCURRENTLY events_recent ON events (player_id, type, occurred_at) WHERE player_id IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS events_player;
DROP INDEX CONCURRENTLY IF EXISTS players_bots;
CREATE INDEX CONCURRENTLY players_bots ON players (id) WHERE bot;
