-- +goose Up

-- Kept with each sign-in, so that reading it never walks the days. Its row is the lock on the player's sign-ins.
CREATE TABLE signin_streaks (
    player_id uuid PRIMARY KEY REFERENCES players,
    last_day  date NOT NULL,
    streak    integer NOT NULL, -- The run that ends on last_day.
    make_ups  integer NOT NULL, -- In that run.
    longest   integer NOT NULL
) WITH (fillfactor = 80);

CREATE TABLE signins (
    player_id uuid NOT NULL,
    day       date NOT NULL,
    made_up   boolean NOT NULL,
    signed_at timestamptz NOT NULL,
    PRIMARY KEY (player_id, day)
);

-- The weight of a player's level. The first holds below its level too, and for a player without one.
-- +goose StatementBegin
CREATE FUNCTION level_weight(player uuid, levels numeric[], weights float8[]) RETURNS SETOF float8 LANGUAGE sql STABLE AS $$
    SELECT weights[greatest(width_bucket((SELECT (f.fields->>'level')::numeric FROM profiles f WHERE f.player_id = player), levels), 1)]
$$;
-- +goose StatementEnd

-- How many other accounts of a session's device have signed in for a day; no row if it never had another. It returns a set so that it is inlined.
-- +goose StatementBegin
CREATE FUNCTION device_signins(player uuid, session uuid, signed_for date) RETURNS SETOF bigint LANGUAGE sql STABLE AS $$
    SELECT (
        SELECT count(*) FROM device_ties t WHERE t.hash = own.hash AND t.player_id <> player
        AND (SELECT true FROM signins s WHERE s.player_id = t.player_id AND s.day = signed_for)
    )
    FROM device_ties own
    WHERE own.player_id = player AND (
        SELECT d.player_id = player AND substr(uuid_send(coalesce(d.tag, d.player_id)), 9) = substr(uuid_send(session), 9) FROM devices d WHERE d.hash = own.hash
    )
    LIMIT 1
$$;
-- +goose StatementEnd

-- How many players have tried to sign in from an address in one hour.
CREATE TABLE signin_addresses (
    hour    timestamptz NOT NULL,
    address uuid NOT NULL,
    players bigint NOT NULL,
    PRIMARY KEY (hour, address)
) WITH (fillfactor = 80);

-- Its key is what has an event judged once.
CREATE TABLE event_outcomes (
    occurred_at timestamptz NOT NULL,
    event_id    uuid NOT NULL,
    outcome     text NOT NULL,
    detail      text NOT NULL,
    PRIMARY KEY (occurred_at, event_id)
);

-- Events by the hour in which they happened, and by how long they waited: under 2^lag ms.
CREATE TABLE event_hours (
    hour    timestamptz NOT NULL,
    type    text NOT NULL,
    outcome text NOT NULL, -- Or 'missing', for those that reconciliation had judged again.
    lag     integer NOT NULL,
    events  bigint NOT NULL,
    PRIMARY KEY (hour, type, outcome, lag)
) WITH (fillfactor = 50);

-- Rewards less withheld were paid when the row was written, and withheld when it was released.
CREATE TABLE reward_grants (
    id          bigint NOT NULL GENERATED ALWAYS AS IDENTITY UNIQUE,
    event_id    uuid NOT NULL,
    player_id   uuid NOT NULL,
    occurred_at timestamptz NOT NULL,
    release_at  timestamptz, -- When what is withheld is paid without anyone's word.
    day         date NOT NULL,
    degraded    boolean NOT NULL,
    by_inbox    boolean NOT NULL,
    rule        text COLLATE "C" NOT NULL, -- Or quest/NAME.
    state       text NOT NULL CHECK (state IN ('paid', 'shadow', 'risky', 'frozen', 'held', 'released', 'revoked')),
    cause       text NOT NULL, -- Why something is withheld.
    title       text NOT NULL,
    rewards     json NOT NULL,
    withheld    json,
    decided_by  text,
    PRIMARY KEY (event_id, rule, player_id),
    CHECK ((withheld IS NULL) = (state IN ('paid', 'shadow')))
);
CREATE INDEX reward_grants_player ON reward_grants (player_id, rule, day);
CREATE INDEX reward_grants_waiting ON reward_grants (id) WHERE state IN ('risky', 'frozen', 'held');
CREATE INDEX reward_grants_owed ON reward_grants (player_id) WHERE state IN ('risky', 'frozen', 'held');
CREATE INDEX reward_grants_due ON reward_grants (release_at, id) WHERE release_at IS NOT NULL;

-- What a rule granted in each hour of a game day. Budgets are decided from these rows.
CREATE TABLE reward_usage (
    day              date NOT NULL,
    rule             text COLLATE "C" NOT NULL,
    shadow           boolean NOT NULL,
    resource         text COLLATE "C" NOT NULL,
    hour             integer NOT NULL,
    grants           bigint NOT NULL,
    degraded         bigint NOT NULL, -- Events that were past the budget.
    amount           numeric NOT NULL,
    fallback         numeric NOT NULL,
    -- The most that the day could have reached by this hour; NULL once something was granted without a budget.
    allowed          bigint,
    fallback_allowed bigint NOT NULL,
    budget           bigint NOT NULL,
    PRIMARY KEY (day, rule, shadow, resource, hour)
) WITH (fillfactor = 50);

CREATE TABLE reward_funnels (
    day       date PRIMARY KEY,
    signed_in bigint NOT NULL,
    granted   bigint NOT NULL,
    spent     bigint NOT NULL
);

CREATE TABLE quest_progress (
    player_id uuid NOT NULL REFERENCES players,
    quest     text COLLATE "C" NOT NULL,
    period    text COLLATE "C" NOT NULL,
    count     bigint NOT NULL,
    ends_at   timestamptz,
    -- When the last event that counted happened, and the quest's version then.
    last_at   timestamptz NOT NULL,
    version   bigint NOT NULL,
    claimed   text[] NOT NULL DEFAULT '{}', -- Each is TRACK/MILESTONE.
    PRIMARY KEY (player_id, quest, period)
) WITH (fillfactor = 80);
CREATE INDEX quest_progress_ends ON quest_progress (ends_at) WHERE ends_at IS NOT NULL;

-- The day on which each player was first active during an experiment.
CREATE TABLE experiment_players (
    experiment text COLLATE "C" NOT NULL,
    day        date NOT NULL,
    player_id  uuid NOT NULL REFERENCES players,
    variant    text NOT NULL,
    PRIMARY KEY (player_id, experiment)
);
CREATE INDEX experiment_players_day ON experiment_players (experiment, day);

-- As stats_retention.
CREATE TABLE experiment_days (
    experiment text COLLATE "C" NOT NULL,
    day        date NOT NULL,
    variant    text NOT NULL,
    players    bigint NOT NULL,
    d1         bigint,
    d7         bigint,
    d30        bigint,
    PRIMARY KEY (experiment, day, variant)
);
