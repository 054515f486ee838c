-- +goose Up

-- Every mini-game that there has been. Its plays take turns on this row.
CREATE TABLE minigames (
    name       text COLLATE "C" PRIMARY KEY,
    type       text NOT NULL,
    starts_at  timestamptz NOT NULL,
    ends_at    timestamptz NOT NULL,
    state      text NOT NULL DEFAULT 'planned' CHECK (state IN ('planned', 'open', 'closed')),
    plays      bigint NOT NULL DEFAULT 0,
    draws      jsonb NOT NULL DEFAULT '{}', -- How often each outcome was drawn.
    shared     jsonb NOT NULL DEFAULT '{}', -- The type's.
    mismatches bigint -- Between what was paid and what was recorded, found at the close.
) WITH (fillfactor = 50);

CREATE TABLE minigame_players (
    player_id   uuid NOT NULL REFERENCES players,
    plays       bigint NOT NULL,
    plays_today bigint NOT NULL,
    day         date NOT NULL,
    game        text COLLATE "C" NOT NULL,
    devices     jsonb NOT NULL, -- The time of the last move from each, by the start of its hash or as 'any'.
    state       jsonb NOT NULL, -- The type's. It can hold a quiz's answers.
    PRIMARY KEY (player_id, game)
);

CREATE TABLE minigame_plays (
    player_id uuid NOT NULL, -- A row of minigame_players is written with it.
    id        uuid NOT NULL,
    played_at timestamptz NOT NULL,
    game      text COLLATE "C" NOT NULL,
    action    text NOT NULL,
    price     jsonb NOT NULL,
    rewards   jsonb NOT NULL,
    detail    json NOT NULL,
    PRIMARY KEY (player_id, game, id)
);
CREATE INDEX minigame_plays_newest ON minigame_plays (id);

-- The packets of a red envelope, in the order in which they are taken, a hundred in a row.
CREATE TABLE envelope_packets (
    game    text COLLATE "C" NOT NULL REFERENCES minigames ON DELETE CASCADE,
    chunk   bigint NOT NULL,
    amounts bigint[] NOT NULL,
    PRIMARY KEY (game, chunk)
);

CREATE TABLE envelope_claims (
    player_id uuid NOT NULL,
    amount    bigint NOT NULL,
    position  bigint NOT NULL,
    game      text COLLATE "C" NOT NULL
);
CREATE UNIQUE INDEX envelope_claims_luckiest ON envelope_claims (game, amount DESC, position);

CREATE TABLE slashes (
    id        uuid PRIMARY KEY,
    player_id uuid NOT NULL REFERENCES players,
    game      text COLLATE "C" NOT NULL,
    price     bigint NOT NULL,
    cuts      bigint[] NOT NULL, -- Those still to come.
    deadline  timestamptz NOT NULL,
    bought    boolean NOT NULL DEFAULT false
);
CREATE INDEX slashes_player ON slashes (player_id, game, id);

CREATE TABLE slash_cuts (
    player_id uuid NOT NULL REFERENCES players,
    slash_id  uuid NOT NULL,
    PRIMARY KEY (player_id, slash_id)
);

CREATE TABLE buying_groups (
    id       uuid PRIMARY KEY,
    game     text COLLATE "C" NOT NULL,
    deadline timestamptz NOT NULL,
    state    text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'filled', 'refunded'))
);
CREATE INDEX buying_groups_open ON buying_groups (game, deadline) WHERE state = 'open';

CREATE TABLE buying_members (
    group_id  uuid NOT NULL REFERENCES buying_groups,
    player_id uuid NOT NULL REFERENCES players,
    PRIMARY KEY (group_id, player_id)
);
CREATE INDEX buying_members_player ON buying_members (player_id);
