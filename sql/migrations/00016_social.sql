-- +goose Up

-- A friendship is two rows, one for each side.
CREATE TABLE friendships (
    player_id  uuid NOT NULL REFERENCES players,
    friend_id  uuid NOT NULL CONSTRAINT friend_player_id_fkey REFERENCES players,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (player_id, friend_id),
    CHECK (player_id <> friend_id)
);
CREATE INDEX friendships_friend ON friendships (friend_id);

CREATE TABLE friend_requests (
    player_id  uuid NOT NULL REFERENCES players,
    sender_id  uuid NOT NULL CONSTRAINT sender_player_id_fkey REFERENCES players,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (player_id, sender_id),
    CHECK (player_id <> sender_id)
);
CREATE INDEX friend_requests_sender ON friend_requests (sender_id, player_id);

CREATE TABLE blocks (
    player_id  uuid NOT NULL REFERENCES players,
    blocked_id uuid NOT NULL CONSTRAINT blocked_player_id_fkey REFERENCES players,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (player_id, blocked_id),
    CHECK (player_id <> blocked_id)
);
CREATE INDEX blocks_blocked ON blocks (blocked_id);

CREATE TABLE likes (
    liker_id   uuid NOT NULL CONSTRAINT liker_player_id_fkey REFERENCES players,
    day        date NOT NULL,
    player_id  uuid NOT NULL REFERENCES players,
    source     text COLLATE "C" NOT NULL, -- Of the inbox item that tells of it; empty if none does.
    created_at timestamptz NOT NULL,
    PRIMARY KEY (liker_id, day, player_id)
);
CREATE INDEX likes_item ON likes (player_id, source, created_at);
CREATE INDEX likes_day ON likes (day);
