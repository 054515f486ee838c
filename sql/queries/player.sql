-- name: DeviceSalt :one
SELECT device_salt FROM game_state;

-- name: DeviceOwners :many
SELECT w.position::int AS position, p.id, p.nickname, p.created_at, p.session_epoch
FROM (SELECT unnest(@hashes::bytea[]) AS hash, generate_subscripts(@hashes::bytea[], 1) AS position) w
JOIN LATERAL (
    SELECT players.* FROM devices JOIN players ON players.id = devices.player_id WHERE devices.hash = w.hash LIMIT 1
) p ON true;

-- Claims each device first, so that a race for one leaves no player without it.
-- name: PlayersCreate :execrows
WITH claimed AS (
    INSERT INTO devices (hash, player_id, package)
    SELECT unnest(@devices::bytea[]), unnest(@ids::uuid[]), unnest(@packages::text[])
    ON CONFLICT DO NOTHING
    RETURNING player_id
)
INSERT INTO players (id, nickname, country, platform, build, created_at)
SELECT w.id, w.nickname, w.country, w.platform, w.build, @now
FROM (
    SELECT unnest(@ids::uuid[]) AS id, unnest(@nicknames::text[]) AS nickname, unnest(@countries::text[]) AS country,
           unnest(@platforms::text[]) AS platform, unnest(@builds::text[]) AS build
) w
WHERE w.id IN (SELECT player_id FROM claimed);

-- name: PackagesInsert :exec
INSERT INTO packages (name) SELECT unnest(@names::text[]) ORDER BY 1 ON CONFLICT DO NOTHING;

-- name: Packages :many
SELECT name FROM packages ORDER BY position LIMIT @most::int;

-- name: PlayersByNickname :many
SELECT id, nickname, created_at FROM players
WHERE lower(nickname COLLATE letter_case) COLLATE "C" >= lower(sqlc.arg(prefix)::text COLLATE letter_case) COLLATE "C"
  AND lower(nickname COLLATE letter_case) COLLATE "C" <= (lower(sqlc.arg(prefix)::text COLLATE letter_case) || sqlc.arg(last_character)::text) COLLATE "C"
ORDER BY lower(nickname COLLATE letter_case) COLLATE "C", id LIMIT @most::int;

-- name: SessionsLive :many
SELECT coalesce(
    (SELECT p.session_epoch = w.epoch FROM players p WHERE p.id = w.player_id)
    AND (SELECT true FROM revocations r WHERE r.id = w.session_id AND r.epoch = w.epoch) IS NULL,
    false
)::boolean AS live
FROM (
    SELECT unnest(@players::uuid[]) AS player_id, unnest(@sessions::uuid[]) AS session_id,
           unnest(@epochs::bigint[]) AS epoch, generate_subscripts(@players::uuid[], 1) AS position
) w
ORDER BY w.position;

-- name: PlayerNextEpoch :one
UPDATE players SET session_epoch = session_epoch + 1 WHERE id = @id RETURNING session_epoch;

-- name: RevocationInsert :exec
INSERT INTO revocations (id, epoch) VALUES (@id, @epoch) ON CONFLICT DO NOTHING;

-- Every transaction below the horizon has ended, so the next call can start there and miss nothing.
-- name: RevocationsSince :one
SELECT pg_snapshot_xmin(pg_current_snapshot())::text::bigint AS horizon,
       array_agg(id)::uuid[] AS ids, array_agg(epoch)::bigint[] AS epochs
FROM revocations
WHERE xid >= @since AND revoked_at > now() - make_interval(secs => @seconds::float8);

-- name: RevocationsPrune :exec
DELETE FROM revocations WHERE revoked_at < now() - make_interval(secs => @seconds::float8);

-- name: PlayersGet :many
SELECT id, nickname, created_at FROM players WHERE id = ANY(@ids::uuid[]);

-- name: PlayerRename :one
UPDATE players SET nickname = @nickname WHERE id = @id RETURNING id, nickname, created_at;

-- name: CheckPlayersHaveDevices :many
SELECT format('player %s has no device', p.id)::text
FROM players p WHERE NOT EXISTS (SELECT FROM devices d WHERE d.player_id = p.id)
LIMIT @most::int;
