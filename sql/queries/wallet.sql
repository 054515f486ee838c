-- An empty source is not looked up.
-- name: WalletsState :many
SELECT coalesce((SELECT b.amount FROM balances b WHERE b.player_id = w.player_id AND b.resource = w.resource), 0)::bigint AS balance,
       coalesce(
           CASE WHEN w.source = '' THEN false END,
           (SELECT true FROM ledger l WHERE l.player_id = w.player_id AND l.source = w.source LIMIT 1),
           (SELECT true FROM deliveries d WHERE d.player_id = w.player_id AND d.source = w.source LIMIT 1),
           false
       )::boolean AS source_used
FROM (
    SELECT unnest(@players::uuid[]) AS player_id, unnest(@resources::text[]) AS resource,
           unnest(@sources::text[]) AS source, generate_subscripts(@players::uuid[], 1) AS position
) w
ORDER BY w.position;

-- Each balance takes the value of its last entry. Returns the highest id.
-- name: LedgerAppend :one
WITH entries AS (
    INSERT INTO ledger (player_id, resource, amount, balance, source, reason, created_at)
    SELECT unnest(@players::uuid[]), unnest(@resources::text[]), unnest(@amounts::bigint[]), unnest(@balances::bigint[]),
           unnest(@sources::text[]), unnest(@reasons::text[]), @now
    RETURNING id, player_id, resource, balance
), balanced AS (
    INSERT INTO balances (player_id, resource, amount)
    SELECT DISTINCT ON (player_id, resource) player_id, resource, balance FROM entries ORDER BY player_id, resource, id DESC
    ON CONFLICT (player_id, resource) DO UPDATE SET amount = excluded.amount
)
SELECT max(id)::bigint FROM entries;

-- name: DeliveriesInsert :exec
INSERT INTO deliveries (id, player_id, resource, amount, source, created_at)
SELECT unnest(@ids::uuid[]), unnest(@players::uuid[]), unnest(@resources::text[]), unnest(@amounts::bigint[]),
       unnest(@sources::text[]), @now;

-- Returns the save write that holds each delivery now, which may be an earlier one.
-- name: DeliveriesAcknowledge :many
UPDATE deliveries d
SET acknowledged_at = coalesce(d.acknowledged_at, @now::timestamptz),
    save_key = coalesce(d.save_key, a.save_key),
    save_version = coalesce(d.save_version, a.save_version)
FROM (
    SELECT unnest(@ids::uuid[]) AS id, unnest(@players::uuid[]) AS player_id,
           unnest(@save_keys::text[]) AS save_key, unnest(@save_versions::bigint[]) AS save_version
) a
WHERE d.id = a.id AND d.player_id = a.player_id
RETURNING d.id, d.player_id, d.source, d.save_key::text AS save_key, d.save_version::bigint AS save_version;

-- name: DeliveriesPending :many
SELECT id, resource, amount, source, created_at FROM deliveries
WHERE player_id = @player_id AND acknowledged_at IS NULL AND (sqlc.narg(after)::uuid IS NULL OR id > sqlc.narg(after))
ORDER BY id LIMIT @most::int;

-- name: BalancesGet :many
SELECT player_id, resource, amount FROM balances WHERE player_id = ANY(@players::uuid[]);

-- name: LedgerList :many
SELECT id, resource, amount, balance, source, reason, created_at FROM ledger
WHERE player_id = @player_id AND id < @before_id
ORDER BY id DESC LIMIT @most::int;

-- name: CheckBalancesEqualLedger :many
SELECT format('player %s holds %s %s but the ledger sums to %s',
              player_id, coalesce(b.amount, 0), resource, coalesce(l.total, 0))::text
FROM balances b
FULL JOIN (SELECT player_id, resource, sum(amount) AS total FROM ledger GROUP BY 1, 2) l USING (player_id, resource)
WHERE coalesce(b.amount, 0) <> coalesce(l.total, 0)
LIMIT @most::int;

-- name: CheckLedgerRunningBalances :many
SELECT format('ledger entry %s of player %s shows a balance of %s, not %s', id, player_id, balance, running)::text
FROM (
    SELECT id, player_id, balance, sum(amount) OVER (PARTITION BY player_id, resource ORDER BY id) AS running FROM ledger
) l
WHERE balance <> running
LIMIT @most::int;
