-- +goose Up

CREATE TABLE bans (
    id          uuid PRIMARY KEY,
    player_id   uuid NOT NULL REFERENCES players,
    level       text NOT NULL CHECK (level IN ('mute', 'hidden', 'blocked')),
    reason      text NOT NULL,
    author      text NOT NULL, -- An operator, or a fraud rule.
    created_at  timestamptz NOT NULL,
    ends_at     timestamptz,
    lifted_at   timestamptz,
    appeal      text NOT NULL DEFAULT '',
    appealed_at timestamptz,
    answer      text NOT NULL DEFAULT '',
    answered_at timestamptz,
    xid         bigint NOT NULL DEFAULT pg_current_xact_id()::text::bigint -- As in revocations.
);
CREATE INDEX bans_player ON bans (player_id);
CREATE INDEX bans_xid ON bans (xid);
CREATE INDEX bans_created ON bans (created_at, id);

-- The scores that a ban kept out of a period's standings, with the rank that each would have had.
CREATE TABLE leaderboard_withheld (
    period_id  bigint NOT NULL,
    player_id  uuid NOT NULL,
    rank       bigint NOT NULL,
    score      bigint NOT NULL,
    reached_us bigint NOT NULL,
    PRIMARY KEY (period_id, player_id)
);
CREATE INDEX leaderboard_withheld_player ON leaderboard_withheld (player_id);
