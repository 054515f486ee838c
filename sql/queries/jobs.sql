-- name: JobsBringForward :exec
UPDATE river_job
SET scheduled_at = greatest(scheduled_at - make_interval(secs => @seconds::float8), now()),
    state = CASE WHEN scheduled_at - make_interval(secs => @seconds::float8) <= now() THEN 'available' ELSE state END
WHERE state = 'scheduled';

-- name: EventsInsert :many
INSERT INTO events (id, type, version, player_id, occurred_at, payload)
SELECT unnest(@ids::uuid[]), @type, @version, unnest(@players::uuid[]), @occurred_at, unnest(@payloads::jsonb[])
ON CONFLICT DO NOTHING
RETURNING id;

-- name: EventsGet :many
SELECT id, player_id, occurred_at, payload FROM events WHERE id = ANY(@ids::uuid[]) ORDER BY occurred_at, id;
