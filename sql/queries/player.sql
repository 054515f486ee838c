-- name: DeviceSalt :one
SELECT device_salt FROM game_state;

-- Finds or creates each device's player and opens a session. A device that another transaction
-- claimed after this statement began returns no row; the next attempt finds it.
-- name: PlayersActivate :many
WITH wanted AS MATERIALIZED (
    SELECT w.*, (SELECT d.player_id FROM devices d WHERE d.hash = w.device) AS known_id
    FROM (
        SELECT unnest(@devices::bytea[]) AS device, unnest(@packages::text[]) AS package,
               unnest(@new_ids::uuid[]) AS new_id, unnest(@nicknames::text[]) AS nickname,
               unnest(@session_ids::uuid[]) AS session_id, unnest(@secret_hashes::bytea[]) AS secret_hash
    ) w
), claimed AS (
    INSERT INTO devices (hash, player_id, package)
    SELECT device, new_id, package FROM wanted WHERE known_id IS NULL
    ON CONFLICT DO NOTHING
    RETURNING player_id
), admitted AS (
    SELECT * FROM wanted WHERE known_id IS NOT NULL OR new_id IN (SELECT player_id FROM claimed)
), created AS (
    INSERT INTO players (id, nickname, created_at)
    SELECT new_id, nickname, @now FROM admitted WHERE known_id IS NULL
), opened AS (
    INSERT INTO sessions (player_id, id, secret_hash, expires_at)
    SELECT coalesce(known_id, new_id), session_id, secret_hash, now() + make_interval(secs => @session_seconds::float8)
    FROM admitted
)
SELECT a.session_id::uuid AS session_id, coalesce(a.known_id, a.new_id)::uuid AS player_id,
       coalesce(p.nickname, a.nickname)::text AS nickname, coalesce(p.created_at, @now)::timestamptz AS created_at
FROM admitted a
LEFT JOIN LATERAL (SELECT nickname, created_at FROM players WHERE id = a.known_id LIMIT 1) p ON true;

-- name: SessionsExtend :many
UPDATE sessions s SET expires_at = now() + make_interval(secs => @session_seconds::float8)
FROM (
    SELECT unnest(@players::uuid[]) AS player_id, unnest(@ids::uuid[]) AS id, unnest(@secret_hashes::bytea[]) AS secret_hash
) wanted
WHERE s.player_id = wanted.player_id AND s.id = wanted.id AND s.secret_hash = wanted.secret_hash AND s.expires_at > now()
RETURNING s.player_id;

-- Ends one session of a player, or all if none is named.
-- name: SessionsRevoke :many
WITH ended AS (
    DELETE FROM sessions s
    WHERE s.player_id = @player_id AND (sqlc.narg(session_id)::uuid IS NULL OR s.id = sqlc.narg(session_id))
    RETURNING s.id
)
INSERT INTO revoked_sessions (id, expires_at)
SELECT id, now() + make_interval(secs => @seconds::float8) FROM ended
RETURNING id;

-- Every transaction below the horizon has ended, so the next call can start there and miss nothing.
-- name: RevocationsSince :one
SELECT pg_snapshot_xmin(pg_current_snapshot())::text::bigint AS horizon,
       array(SELECT r.id FROM revoked_sessions r WHERE r.xid >= @since AND r.expires_at > now())::uuid[] AS ids;

-- name: SessionsPrune :exec
WITH lapsed AS (DELETE FROM revoked_sessions r WHERE r.expires_at < now())
DELETE FROM sessions s WHERE s.expires_at < now();

-- name: PlayersGet :many
SELECT id, nickname, created_at FROM players WHERE id = ANY(@ids::uuid[]);

-- name: PlayerRename :one
UPDATE players SET nickname = @nickname WHERE id = @id RETURNING id, nickname, created_at;

-- name: CheckPlayersHaveDevices :many
SELECT format('player %s has no device', p.id)::text
FROM players p WHERE NOT EXISTS (SELECT FROM devices d WHERE d.player_id = p.id)
LIMIT @most::int;
