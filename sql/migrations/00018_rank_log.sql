-- +goose Up

-- For leaderboards, only a game that has Redis keeps any of this.

-- Whether a ban keeps the score out of the rank index. It is true or NULL, which takes no room.
ALTER TABLE leaderboard_scores ADD COLUMN hidden boolean;

-- Whose scores have changed lately. A period's entries are numbered without gaps, in commit order.
CREATE TABLE rank_log (
    period_id  bigint NOT NULL,
    seq        bigint NOT NULL,
    -- Tells the entry from one of that number in another database, or from before a restore.
    mark       bigint NOT NULL DEFAULT (random() * 2 ^ 52)::bigint,
    written_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    players    uuid[] NOT NULL,
    PRIMARY KEY (period_id, seq)
);

-- Appends entries of up to 512 players, and returns seq and mark of the entry before them and of the
-- last. Other writers of the period wait from here to the commit, so call it after locking the scores.
-- It is a function because the last entry must be read after that wait, in a snapshot of its own.
-- +goose StatementBegin
CREATE FUNCTION rank_log_append(period bigint, changed uuid[]) RETURNS bigint[] LANGUAGE plpgsql STRICT AS $$
DECLARE
    former  bigint[];
    latest  bigint[];
BEGIN
    PERFORM pg_advisory_xact_lock(x'72616e6b'::int, period::bit(32)::int); -- "rank"
    former := coalesce((SELECT ARRAY[seq, mark] FROM rank_log WHERE period_id = period ORDER BY seq DESC LIMIT 1), '{0,0}');
    latest := former;
    FOR i IN 1 .. greatest(cardinality(changed), 1) BY 512 LOOP
        INSERT INTO rank_log (period_id, seq, players) VALUES (period, latest[1] + 1, changed[i : i + 511])
        RETURNING ARRAY[seq, mark] INTO latest;
    END LOOP;
    RETURN former || latest;
END
$$;
-- +goose StatementEnd

-- The connections that shared the game's lock when a server last took it, by when each began.
CREATE TABLE rank_log_keepers (
    only_row     boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    connected_at timestamptz[] NOT NULL DEFAULT '{}'
);
INSERT INTO rank_log_keepers DEFAULT VALUES;
