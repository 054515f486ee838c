-- name: InboxInsert :execrows
INSERT INTO inbox_items (id, player_id, data, rewards, kind, source, title, body, paid_for, expires_at, created_at)
SELECT unnest(@ids::uuid[]), unnest(@players::uuid[]), unnest(@data::jsonb[]), unnest(@rewards::jsonb[]),
       @kind, @source, @title, @body, @paid_for, sqlc.narg(expires_at), @now
ON CONFLICT (player_id, source) DO NOTHING;

-- name: InboxList :many
SELECT id, kind, title, body, data, rewards, created_at, expires_at FROM inbox_items
WHERE player_id = @player_id AND claimed_at IS NULL AND (expires_at IS NULL OR expires_at > @now::timestamptz)
  AND (sqlc.narg(before)::uuid IS NULL OR id < sqlc.narg(before))
ORDER BY id DESC LIMIT @most::int;

-- Locks the named item of each player or, where none is named, the oldest that can be claimed.
-- name: InboxLock :many
SELECT i.id, i.player_id, i.kind, i.rewards, i.expires_at, i.claimed_at
FROM inbox_items i
WHERE i.id = ANY(array(
    SELECT found.id
    FROM (SELECT unnest(@players::uuid[]) AS player_id, unnest(@ids::uuid[]) AS id) w
    JOIN LATERAL (
        (SELECT one.id FROM inbox_items one WHERE one.id = w.id AND one.player_id = w.player_id)
        UNION ALL
        (SELECT waiting.id FROM inbox_items waiting
         WHERE w.id IS NULL AND waiting.player_id = w.player_id AND waiting.claimed_at IS NULL
           AND (waiting.expires_at IS NULL OR waiting.expires_at > @now::timestamptz)
         ORDER BY waiting.id LIMIT @most::int)
    ) found ON true
))
ORDER BY i.id
FOR NO KEY UPDATE;

-- name: InboxMarkClaimed :exec
UPDATE inbox_items SET claimed_at = @now::timestamptz WHERE id = ANY(@ids::uuid[]);

-- name: CheckClaimsArePaid :many
WITH owed AS (
    SELECT i.player_id, 'inbox:' || i.id AS source, reward->>'resource' AS resource, sum((reward->>'amount')::bigint) AS amount
    FROM inbox_items i, jsonb_array_elements(i.rewards) reward
    WHERE i.claimed_at IS NOT NULL
    GROUP BY 1, 2, 3
), paid AS (
    SELECT player_id, source, resource, sum(amount) AS amount
    FROM (
        SELECT l.player_id, l.source, l.resource, l.amount FROM ledger l
        UNION ALL
        SELECT d.player_id, d.source, d.resource, d.amount FROM deliveries d
    ) moved
    WHERE source LIKE 'inbox:%'
    GROUP BY 1, 2, 3
)
SELECT format('%s owes player %s %s %s but paid %s',
              source, player_id, coalesce(owed.amount, 0), resource, coalesce(paid.amount, 0))::text
FROM owed FULL JOIN paid USING (player_id, source, resource)
WHERE owed.amount IS DISTINCT FROM paid.amount
LIMIT @most::int;
