-- name: PresencesWrite :exec
WITH gone AS (DELETE FROM presences p WHERE p.process_id = @process AND p.player_id = ANY(@absent::uuid[]))
INSERT INTO presences (player_id, process_id, since) SELECT unnest(@present::uuid[]), @process, @now
ON CONFLICT DO NOTHING;

-- name: PresencesOf :many
SELECT DISTINCT player_id FROM presences WHERE player_id = ANY(@players::uuid[]);

-- OFFSET 0 keeps the planner from hashing all presences instead.
-- name: PresencesForFriends :many
SELECT f.player_id, f.friend_id, EXISTS (SELECT FROM presences p WHERE p.player_id = f.player_id OFFSET 0) AS online
FROM friendships f WHERE f.player_id = ANY(@players::uuid[]);

-- Finds the processes by skipping through the index, so it reads no row of one that is alive.
-- name: PresencesDropOrphans :many
WITH RECURSIVE holders AS (
    (SELECT p.process_id FROM presences p ORDER BY 1 LIMIT 1)
    UNION ALL
    SELECT (SELECT p.process_id FROM presences p WHERE p.process_id > holders.process_id ORDER BY 1 LIMIT 1) FROM holders WHERE holders.process_id IS NOT NULL
)
DELETE FROM presences orphan WHERE orphan.process_id = ANY(array(
    SELECT h.process_id FROM holders h
    WHERE NOT EXISTS (SELECT FROM processes s WHERE s.id = h.process_id AND s.seen_at > now() - make_interval(secs => @silence_seconds::float8))
))
RETURNING orphan.player_id;
