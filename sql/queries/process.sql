-- Returns whether the process has been told to reload, once.
-- name: ProcessReport :one
WITH told AS (SELECT p.reload_wanted FROM processes p WHERE p.id = @id FOR UPDATE)
INSERT INTO processes AS p (id, host, pid, roles, release, settings_revision, unreadable)
SELECT @id, @host, @pid, @roles, @release, @settings_revision, @unreadable FROM (SELECT count(*) FROM told) locked
ON CONFLICT (id) DO UPDATE
SET seen_at = now(), settings_revision = excluded.settings_revision, unreadable = excluded.unreadable,
    reload_wanted = false, reloads = p.reloads + p.reload_wanted::int,
    lagging_since = CASE WHEN excluded.settings_revision <> (SELECT g.settings_revision FROM game_state g)
                         THEN coalesce(p.lagging_since, now()) END
RETURNING coalesce((SELECT reload_wanted FROM told), false)::boolean;

-- name: ProcessesReloadLagging :many
UPDATE processes SET reload_wanted = true
WHERE lagging_since < now() - make_interval(secs => @patience_seconds::float8)
  AND seen_at > now() - make_interval(secs => @silence_seconds::float8)
RETURNING id, host, pid, settings_revision;

-- name: ProcessReload :execrows
UPDATE processes SET reload_wanted = true WHERE id = @id;

-- name: ProcessesHaveWorker :one
SELECT EXISTS (SELECT FROM processes WHERE roles LIKE '%worker%' AND seen_at > now() - make_interval(secs => @silence_seconds::float8));

-- name: DatabaseFingerprint :one
-- A copy of the database has the same salt, but another oid.
SELECT left(encode(sha256(g.device_salt || int8send(d.oid::bigint)), 'hex'), 16)::text
FROM game_state g, pg_catalog.pg_database d WHERE d.datname = current_database();

-- name: ProcessDelete :exec
DELETE FROM processes WHERE id = @id;

-- name: ProcessesPrune :exec
DELETE FROM processes WHERE seen_at < now() - interval '1 hour';
