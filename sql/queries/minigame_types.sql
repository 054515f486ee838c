-- name: PacketsInsert :exec
INSERT INTO envelope_packets (game, chunk, amounts)
SELECT @game, n, (@amounts::bigint[])[n * 100 + 1 : n * 100 + 100] FROM generate_series(0, (cardinality(@amounts::bigint[]) - 1) / 100) n;

-- name: PacketsGet :many
SELECT amounts FROM envelope_packets WHERE game = @game AND chunk BETWEEN @first::bigint AND @last::bigint ORDER BY chunk;

-- name: EnvelopeClaimsInsert :exec
INSERT INTO envelope_claims (game, player_id, amount, position) SELECT @game, unnest(@players::uuid[]), unnest(@amounts::bigint[]), unnest(@positions::bigint[]);

-- name: EnvelopeLuckiest :many
SELECT c.player_id, c.amount, coalesce((SELECT p.nickname FROM players p WHERE p.id = c.player_id), '')::text AS nickname
FROM envelope_claims c WHERE c.game = @game ORDER BY c.game, c.amount DESC, c.position LIMIT @most::int;

-- name: SlashInsert :exec
INSERT INTO slashes (id, player_id, game, price, cuts, deadline) VALUES (@id, @player_id, @game, @price, @cuts, @deadline);

-- name: SlashGet :one
SELECT * FROM slashes WHERE id = @id AND game = @game;

-- name: SlashNewest :one
SELECT * FROM slashes WHERE player_id = @player_id AND game = @game ORDER BY id DESC LIMIT 1;

-- Changes nothing if the player has cut it before.
-- name: SlashCut :execrows
WITH first AS (INSERT INTO slash_cuts (player_id, slash_id) VALUES (@player_id, @id) ON CONFLICT DO NOTHING RETURNING slash_id)
UPDATE slashes s SET price = s.price - s.cuts[1], cuts = s.cuts[2:] FROM first WHERE s.id = first.slash_id;

-- name: SlashBuy :exec
UPDATE slashes SET bought = true WHERE id = @id;

-- name: BuyingGroupGet :one
SELECT g.id, g.deadline, g.state, array(SELECT m.player_id FROM buying_members m WHERE m.group_id = g.id)::uuid[] AS members
FROM buying_groups g WHERE g.id = @id AND g.game = @game;

-- name: BuyingGroupsOpen :many
SELECT g.id, g.deadline, g.state, array(SELECT m.player_id FROM buying_members m WHERE m.group_id = g.id)::uuid[] AS members
FROM buying_groups g WHERE g.game = @game AND g.state = 'open' AND g.deadline > @after::timestamptz AND g.deadline <= @through::timestamptz
ORDER BY g.deadline LIMIT @most::int;

-- name: BuyingMembers :many
SELECT player_id FROM buying_members WHERE group_id = ANY(@groups::uuid[]);

-- name: BuyingGroupJoin :exec
WITH joined AS (
    INSERT INTO buying_groups (id, game, deadline, state) VALUES (@id, @game, @deadline, @state) ON CONFLICT (id) DO UPDATE SET state = excluded.state
    RETURNING id
)
INSERT INTO buying_members (group_id, player_id) SELECT joined.id, @player_id FROM joined;

-- name: BuyingGroupsRefund :exec
UPDATE buying_groups SET state = 'refunded' WHERE id = ANY(@ids::uuid[]);

-- name: CheckBuyingGroups :many
SELECT format('player %s of the %s group %s has had %s deliveries and refunds', m.player_id, g.state, g.id, ended.count)::text
FROM buying_groups g JOIN buying_members m ON m.group_id = g.id, LATERAL (
    SELECT count(*) FROM minigame_plays p WHERE p.player_id = m.player_id AND p.game = g.game AND p.detail->>'id' = g.id::text AND p.rewards <> '[]'
) ended
WHERE ended.count <> (g.state <> 'open')::int
LIMIT @most::int;
