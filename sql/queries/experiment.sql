-- Enrols those who were first active in it on this day, and counts who came back from earlier days.
-- A player's variant is the first whose end is above their lot, as Lot draws it.
-- name: ExperimentRollDay :exec
WITH active AS MATERIALIZED (
    SELECT unnest(a.players) AS id, a.slot FROM activity a WHERE a.slot >= @starts_at AND a.slot < @ends_at
), enrolled AS (
    INSERT INTO experiment_players (experiment, day, player_id, variant)
    SELECT @experiment, @day, p.id, (@variants::text[])[1 + width_bucket(
        ('x' || encode(substr(sha256(uuid_send(p.id) || @salt::bytea), 1, 4), 'hex'))::bit(32)::bigint, @ends::bigint[]
    )]
    FROM players p WHERE p.id IN (SELECT id FROM active WHERE slot > @enrol_after::timestamptz AND slot < @enrol_before::timestamptz)
    ON CONFLICT DO NOTHING
    RETURNING variant
), cohort AS (
    INSERT INTO experiment_days (experiment, day, variant, players) SELECT @experiment, @day, enrolled.variant, count(*) FROM enrolled GROUP BY 3
), due AS (
    SELECT x.day, x.variant, count(*) FILTER (WHERE x.player_id IN (SELECT id FROM active)) AS players
    FROM experiment_players x
    WHERE x.experiment = @experiment AND x.day IN (sqlc.arg(day)::date - 1, sqlc.arg(day)::date - 7, sqlc.arg(day)::date - 30)
    GROUP BY 1, 2
)
UPDATE experiment_days r
SET d1 = CASE WHEN r.day = sqlc.arg(day)::date - 1 THEN due.players ELSE r.d1 END,
    d7 = CASE WHEN r.day = sqlc.arg(day)::date - 7 THEN due.players ELSE r.d7 END,
    d30 = CASE WHEN r.day = sqlc.arg(day)::date - 30 THEN due.players ELSE r.d30 END
FROM due WHERE r.experiment = @experiment AND (r.day, r.variant) = (due.day, due.variant);

-- name: ExperimentPlayersPrune :exec
DELETE FROM experiment_players
WHERE experiment = ANY(array(SELECT DISTINCT d.experiment FROM experiment_days d WHERE d.experiment <> ALL(coalesce(@followed::text[], '{}'))));

-- name: ExperimentHasResults :one
SELECT EXISTS (SELECT FROM experiment_days WHERE experiment = @experiment);

-- name: ExperimentResults :many
SELECT variant AS value, sum(players)::bigint AS players,
       coalesce(sum(d1), 0)::bigint AS d1, coalesce(sum(players) FILTER (WHERE d1 IS NOT NULL), 0)::bigint AS d1_of,
       coalesce(sum(d7), 0)::bigint AS d7, coalesce(sum(players) FILTER (WHERE d7 IS NOT NULL), 0)::bigint AS d7_of,
       coalesce(sum(d30), 0)::bigint AS d30, coalesce(sum(players) FILTER (WHERE d30 IS NOT NULL), 0)::bigint AS d30_of
FROM experiment_days WHERE experiment = @experiment GROUP BY variant;
