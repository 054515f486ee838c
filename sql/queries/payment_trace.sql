-- Finds by any id of an order, a transaction, a subscription or a player, the newest first.
-- name: PaymentsFind :many
SELECT found.order_id::uuid AS order_id, found.transaction_id::uuid AS transaction_id FROM (
    SELECT o.id AS order_id, (SELECT t.id FROM transactions t WHERE t.order_id = o.id) AS transaction_id, o.created_at AS at
    FROM orders o WHERE o.id = sqlc.narg(id)::uuid OR o.player_id = sqlc.narg(id)::uuid
    UNION ALL
    SELECT t.order_id, t.id, t.recorded_at FROM transactions t
    WHERE t.id = sqlc.narg(id)::uuid OR t.player_id = sqlc.narg(id)::uuid OR t.holder_id = sqlc.narg(id)::uuid OR t.external_id = @text
       OR t.reference <> '' AND t.reference = @text OR t.subscription <> '' AND t.subscription = @text
) found
GROUP BY 1, 2 ORDER BY min(found.at) DESC, 1 DESC LIMIT @most::int;

-- name: CallbacksAbout :many
SELECT received_at, type, outcome, cause FROM payment_callbacks
WHERE transaction_id = sqlc.narg(transaction_id)::uuid OR order_id = sqlc.narg(order_id)::uuid ORDER BY id LIMIT 100;

-- name: OrderMoves :many
SELECT l.created_at, l.resource, l.amount, false AS delivery, false AS waiting FROM ledger l WHERE l.player_id = @player_id AND l.source > @low AND l.source < @high
UNION ALL
SELECT d.created_at, d.resource, d.amount, true, d.acknowledged_at IS NULL FROM deliveries d WHERE d.player_id = @player_id AND d.source > @low AND d.source < @high;
