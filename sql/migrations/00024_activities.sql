-- +goose Up

-- Every name that a bot has ever had, in lower case.
CREATE TABLE bot_names (name text COLLATE "C" PRIMARY KEY);

-- The game days on which the bots have been nudged.
CREATE TABLE bot_days (day date PRIMARY KEY);

-- One cycle of an activity, with its own copy of the template. Those that have not started are replaced as the template changes.
CREATE TABLE activity_instances (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    activity     text COLLATE "C" NOT NULL,
    cycle        bigint NOT NULL,
    round        bigint NOT NULL, -- Counts towards maxCycles, from the start time or the chain that began this run.
    starts_at    timestamptz NOT NULL,
    ends_at      timestamptz NOT NULL, -- With personal timers, of the time for entering.
    template     json NOT NULL,
    revision     bigint NOT NULL DEFAULT 1,
    cancelled_at timestamptz,
    settled_at   timestamptz,
    purged       boolean NOT NULL DEFAULT false, -- The deletion of its data has begun,
    emptied      boolean NOT NULL DEFAULT false, -- and ended.
    UNIQUE (activity, cycle)
);
CREATE INDEX activity_instances_live ON activity_instances (starts_at) WHERE settled_at IS NULL;

CREATE TABLE activity_groups (
    -- It names a rank_log too, as the id of a leaderboard's period does.
    id          bigint PRIMARY KEY DEFAULT nextval('leaderboard_periods_id_seq'),
    instance_id bigint NOT NULL REFERENCES activity_instances,
    key         text COLLATE "C" NOT NULL, -- A date, a cohort's number, or empty.
    name        text NOT NULL,
    members     bigint NOT NULL, -- Counted only in cohorts.
    starts_at   timestamptz NOT NULL,
    ends_at     timestamptz NOT NULL, -- When every timer that can be in it is over.
    -- Writes share-lock the group and read these two. Settlement changes them first.
    open_day    date NOT NULL,
    closed      boolean NOT NULL DEFAULT false,
    wants_bots  boolean NOT NULL,
    UNIQUE (instance_id, key)
) WITH (fillfactor = 80);
CREATE INDEX activity_groups_newest ON activity_groups (instance_id, id);
CREATE INDEX activity_groups_unstocked ON activity_groups (id) WHERE wants_bots;

CREATE TABLE activity_entries (
    player_id uuid NOT NULL REFERENCES players,
    activity  text COLLATE "C" NOT NULL,
    cycle     bigint NOT NULL,
    number    bigint NOT NULL, -- How many times the player has taken part, with this one.
    group_id  bigint NOT NULL,
    starts_at timestamptz NOT NULL,
    ends_at   timestamptz, -- Of a personal timer.
    PRIMARY KEY (player_id, activity, cycle)
);

-- A player's data for one day, or on 9999-12-31 for the whole cycle. Each board adds a partial index of its own.
CREATE TABLE activity_rows (
    group_id   bigint NOT NULL,
    player_id  uuid NOT NULL REFERENCES players,
    cycle      bigint NOT NULL,
    -- A write that has not read the last version, or whose group or day has closed, sets -1.
    version    bigint NOT NULL CONSTRAINT activity_rows_current CHECK (version > 0),
    -- The stamp of the client's first write. At 0, as by a like or a bot, the row is only on the boards that sort by one of its keys.
    created_us bigint NOT NULL,
    day        date NOT NULL,
    bot        boolean NOT NULL,
    activity   text COLLATE "C" NOT NULL,
    data       jsonb NOT NULL,
    marks      jsonb NOT NULL, -- For each key the client's timestamp and when its value was reached; and the milestones paid.
    PRIMARY KEY (group_id, player_id, day)
);
CREATE INDEX activity_rows_bots ON activity_rows (player_id) WHERE bot;

CREATE TABLE activity_likes (
    player_id uuid NOT NULL REFERENCES players,
    group_id  bigint NOT NULL,
    target_id uuid NOT NULL,
    PRIMARY KEY (player_id, group_id, target_id)
);
CREATE INDEX activity_likes_group ON activity_likes (group_id, target_id);

-- One bot's walk along one field.
CREATE TABLE activity_bots (
    group_id  bigint NOT NULL,
    player_id uuid NOT NULL REFERENCES players,
    field     text COLLATE "C" NOT NULL,
    rule      json NOT NULL,
    starts_at timestamptz NOT NULL,
    ends_at   timestamptz NOT NULL,
    steps     bigint NOT NULL DEFAULT 0,
    next_at   timestamptz, -- NULL once there is nothing left to do.
    PRIMARY KEY (group_id, player_id, field)
);
CREATE INDEX activity_bots_due ON activity_bots (next_at) WHERE next_at IS NOT NULL;
CREATE INDEX activity_bots_player ON activity_bots (player_id);

CREATE TABLE activity_bot_steps (
    group_id  bigint NOT NULL,
    player_id uuid NOT NULL,
    field     text COLLATE "C" NOT NULL,
    step      bigint NOT NULL,
    value     bigint NOT NULL,
    taken_at  timestamptz NOT NULL,
    PRIMARY KEY (group_id, player_id, field, step)
);

-- One board of the groups that closed together.
CREATE TABLE activity_settlements (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    instance_id  bigint NOT NULL REFERENCES activity_instances,
    board        text COLLATE "C" NOT NULL,
    day          date NOT NULL,
    closed_at    timestamptz NOT NULL,
    rewards      jsonb NOT NULL,
    review_top   bigint NOT NULL,
    state        text NOT NULL DEFAULT 'closed' CHECK (state IN ('closed', 'paying', 'review', 'releasing', 'settled')),
    entries      bigint NOT NULL DEFAULT 0,
    -- The last standing that this state has dealt with.
    after_group  bigint NOT NULL DEFAULT 0,
    after_player uuid
);
CREATE INDEX activity_settlements_instance ON activity_settlements (instance_id);
CREATE INDEX activity_settlements_open ON activity_settlements (id) WHERE state <> 'settled';

-- Its key has a group's board settled once.
CREATE TABLE activity_results (
    group_id      bigint NOT NULL,
    board         text COLLATE "C" NOT NULL,
    day           date NOT NULL,
    settlement_id bigint NOT NULL,
    PRIMARY KEY (group_id, board, day)
);
CREATE INDEX activity_results_settlement ON activity_results (settlement_id);

CREATE TABLE activity_standings (
    settlement_id bigint NOT NULL,
    group_id      bigint NOT NULL,
    rank          bigint NOT NULL,
    player_id     uuid NOT NULL,
    lapsed        boolean NOT NULL, -- The prize is not paid: it is a bot's, or a review has struck it.
    PRIMARY KEY (settlement_id, group_id, rank),
    UNIQUE (settlement_id, group_id, player_id)
);
