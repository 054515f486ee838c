-- +goose Up

-- open: takes scores. closed: takes none. ranked: its standings are fixed. settled: all are paid.
CREATE TYPE period_state AS ENUM ('open', 'closed', 'ranked', 'settled');

CREATE TABLE leaderboard_periods (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    board        text NOT NULL,
    starts_at    timestamptz NOT NULL,
    ends_at      timestamptz CHECK (ends_at >= starts_at),
    descending   boolean NOT NULL,
    rewards      jsonb NOT NULL,
    state        period_state NOT NULL DEFAULT 'open',
    entries      bigint NOT NULL DEFAULT 0, -- Known once ranked.
    paid_through bigint NOT NULL DEFAULT 0,
    -- The board was deleted, and its name is free for a new one.
    retired      boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX leaderboard_periods_start ON leaderboard_periods (board, starts_at) WHERE NOT retired;
CREATE INDEX leaderboard_periods_due ON leaderboard_periods (ends_at) WHERE state <> 'settled';

-- Scores of periods that are not ranked yet. The rank index keeps them in order, so no index
-- here covers the score and an update touches only its own page.
CREATE TABLE leaderboard_scores (
    period_id  bigint NOT NULL REFERENCES leaderboard_periods,
    player_id  uuid NOT NULL REFERENCES players,
    score      bigint NOT NULL,
    reached_us bigint NOT NULL, -- When, in Unix microseconds. The earlier one wins a tie.
    PRIMARY KEY (period_id, player_id)
) WITH (fillfactor = 80);

CREATE TABLE leaderboard_standings (
    period_id  bigint NOT NULL,
    rank       bigint NOT NULL,
    player_id  uuid NOT NULL,
    score      bigint NOT NULL,
    reached_us bigint NOT NULL,
    PRIMARY KEY (period_id, rank),
    UNIQUE (period_id, player_id)
);
