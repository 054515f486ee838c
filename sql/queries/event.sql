-- name: PlayerFacts :many
SELECT w.id::uuid AS player_id, known.facts::text AS facts
FROM (SELECT unnest(@players::uuid[]) AS id) w
JOIN LATERAL (SELECT facts::json AS facts FROM player_facts(w.id, @now::timestamptz) facts LIMIT 1) known ON true;

-- A player's deeds become a word, with a letter for each step that a deed fits. One deed's letters
-- run backwards, so that it can take only one step. Accounts and spends are not always events.
-- name: EventFunnel :many
WITH steps AS (
    SELECT unnest(@types::text[]) AS type, unnest(@fields::text[]) AS field, unnest(@wanted::text[]) AS value,
           chr(96 + generate_subscripts(@types::text[], 1)) AS letter
), deeds AS (
    SELECT e.player_id, e.occurred_at, e.id::text AS deed, e.type, e.payload FROM events e
    WHERE e.occurred_at >= @since AND e.type = ANY(@types::text[]) AND e.type NOT IN ('player.created', 'wallet.spent') AND e.player_id IS NOT NULL
    UNION ALL
    SELECT p.id, date_trunc('milliseconds', p.created_at), '', 'player.created', jsonb_build_object('country', p.country, 'platform', p.platform, 'build', p.build)
    FROM players p WHERE 'player.created' = ANY(@types::text[]) AND p.created_at >= @since AND NOT p.bot
    UNION ALL
    SELECT l.player_id, date_trunc('milliseconds', l.created_at), l.source, 'wallet.spent', jsonb_build_object('reason', l.reason)
    FROM ledger l WHERE 'wallet.spent' = ANY(@types::text[]) AND l.created_at >= @since AND l.source LIKE 'spend:%'
), fits AS (
    SELECT d.player_id, d.occurred_at, min(s.letter) AS first_letter, string_agg(DISTINCT s.letter, '' ORDER BY s.letter DESC) AS letters
    FROM deeds d JOIN steps s ON s.type = d.type AND (s.field = '' OR d.payload->>s.field = s.value)
    GROUP BY d.player_id, d.occurred_at, d.deed
), words AS (
    SELECT string_agg(letters, '' ORDER BY occurred_at, first_letter) AS word FROM fits GROUP BY player_id
)
SELECT (SELECT count(*) FROM words WHERE word ~ path.pattern)::bigint AS players
FROM (SELECT letter, string_agg(letter, '.*') OVER (ORDER BY letter) AS pattern FROM steps) path
ORDER BY path.letter;

-- name: EventsAfter :many
SELECT id, type, by_client, player_id, occurred_at, payload::text AS payload, facts::text AS facts, revision::bigint AS revision
FROM events
WHERE (occurred_at, id) > (@after_time::timestamptz, @after_id::uuid) AND occurred_at <= @through AND type = @type AND revision IS NOT NULL
ORDER BY occurred_at, id LIMIT @most::int;

-- Nothing goes that is as old as an event which still waits.
-- name: EventsPruneBefore :one
SELECT least(@before::timestamptz, (SELECT min(occurred_at) FROM event_backlog))::timestamptz;

-- name: EventsPrune :execrows
DELETE FROM events WHERE id = ANY(array(SELECT e.id FROM events e WHERE e.occurred_at < @before LIMIT @most::int));

-- name: EventOutcomesPrune :execrows
DELETE FROM event_outcomes WHERE (occurred_at, event_id) IN (
    SELECT o.occurred_at, o.event_id FROM event_outcomes o WHERE o.occurred_at < @before LIMIT @most::int
);
