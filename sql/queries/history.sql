-- The present version of a key, or a kept one.
-- name: SaveVersion :one
SELECT s.version, s.value, s.size FROM saves s
WHERE s.player_id = @player_id AND s.key = @key AND @version::bigint IN (0, s.version)
UNION ALL
SELECT h.version, h.value, h.size FROM save_history h
WHERE h.player_id = @player_id AND h.key = @key AND h.version = @version::bigint
LIMIT 1;

-- Its timestamp is the newest, so that a client which compares them takes this value.
-- A key that was deleted and forgotten goes on from its kept versions.
-- name: SaveImpose :one
INSERT INTO saves AS s (player_id, key, value, client_ms, size, version, created, written_at, restored)
VALUES (@player_id, @key, @value, @now_ms, @size,
        (SELECT coalesce(max(h.version), 0) + 1 FROM save_history h WHERE h.player_id = @player_id AND h.key = @key), true, @now, true)
ON CONFLICT (player_id, key) DO UPDATE
SET value = excluded.value, client_ms = greatest(excluded.client_ms, s.client_ms + 1), size = excluded.size, digest = NULL,
    version = s.version + 1, created = s.value IS NULL, written_at = excluded.written_at, restored = true,
    kept_version = s.version, kept_at = excluded.written_at
RETURNING version;

-- name: ExtractionImpose :exec
INSERT INTO extractions (players, keys, versions, excerpts, by_operator)
VALUES (ARRAY[@player_id::uuid], ARRAY[@key::text], ARRAY[@version::bigint], ARRAY[@excerpt::bytea], true);

-- Applies the policy to some of the players who have new versions, and returns how many that was.
-- Of each key it keeps the newest few, as many of those that were lost at a stroke, and the first to be replaced on each day; then, of all a
-- player's, as many as fit, the newest first.
-- name: HistoryThin :one
WITH due AS (
    SELECT DISTINCT player_id FROM save_history WHERE fresh LIMIT @most::int
), placed AS (
    SELECT h.player_id, h.key, h.version, h.size, h.replaced_at, h.fresh,
           row_number() OVER (PARTITION BY h.player_id, h.key ORDER BY h.replaced_at DESC, h.version DESC) <= sqlc.arg(recent)::bigint
           OR h.lost AND row_number() OVER (PARTITION BY h.player_id, h.key, h.lost ORDER BY h.replaced_at DESC, h.version DESC) <= sqlc.arg(recent)::bigint
           OR row_number() OVER (PARTITION BY h.player_id, h.key, date_trunc('day', h.replaced_at, 'UTC') ORDER BY h.replaced_at, h.version) = 1 AS wanted
    FROM save_history h WHERE h.player_id = ANY(array(SELECT player_id FROM due))
), judged AS (
    SELECT player_id, key, version, fresh, wanted AND sum(greatest(size, 1024)) FILTER (WHERE wanted) OVER (
        PARTITION BY player_id ORDER BY replaced_at DESC, version DESC, key
    ) <= sqlc.arg(bytes)::bigint AS stays
    FROM placed
), dropped AS (
    DELETE FROM save_history h USING judged j WHERE NOT j.stays AND (h.player_id, h.key, h.version) = (j.player_id, j.key, j.version)
), seen AS (
    UPDATE save_history h SET fresh = false FROM judged j WHERE j.stays AND j.fresh AND (h.player_id, h.key, h.version) = (j.player_id, j.key, j.version)
)
SELECT count(*) FROM due;

-- name: HistoryExpire :execrows
DELETE FROM save_history WHERE ctid = ANY(array(SELECT old.ctid FROM save_history old WHERE old.replaced_at < @before ORDER BY old.replaced_at LIMIT @most::int));

-- Counts the deliveries whose goods are in that version of the key, and by now in another key too.
-- name: ReceiptsMoved :one
SELECT count(*) FROM past_receipts r JOIN deliveries d ON d.id = r.delivery_id
WHERE r.player_id = @player_id AND r.save_key = @save_key AND r.from_version <= @version::bigint AND r.below_version > @version::bigint AND d.save_key <> r.save_key;

-- name: ReceiptsReopen :many
WITH since AS (
    SELECT d.id, d.save_version FROM deliveries d
    WHERE d.player_id = @player_id AND d.save_key = @save_key::text AND d.save_version > @version::bigint FOR NO KEY UPDATE
), noted AS (
    INSERT INTO past_receipts (player_id, save_key, delivery_id, from_version, below_version)
    SELECT @player_id, @save_key::text, since.id, since.save_version, @new_version::bigint FROM since
    ON CONFLICT DO NOTHING
)
UPDATE deliveries SET acknowledged_at = NULL, save_key = NULL, save_version = NULL FROM since WHERE deliveries.id = since.id
RETURNING deliveries.id;

-- Ends the waiting deliveries whose goods that version holds.
-- name: ReceiptsRenew :many
UPDATE deliveries d SET acknowledged_at = @now::timestamptz, save_key = r.save_key, save_version = @new_version::bigint
FROM past_receipts r
WHERE r.player_id = @player_id AND r.save_key = @save_key AND r.from_version <= @version::bigint AND r.below_version > @version::bigint
  AND d.id = r.delivery_id AND d.acknowledged_at IS NULL
RETURNING d.id;
