-- +goose Up

CREATE TABLE inbox_items (
    id         uuid PRIMARY KEY,
    player_id  uuid NOT NULL REFERENCES players,
    created_at timestamptz NOT NULL,
    expires_at timestamptz,
    claimed_at timestamptz,
    paid_for   boolean NOT NULL,
    kind       text NOT NULL,
    source     text COLLATE "C" NOT NULL,
    title      text NOT NULL,
    body       text NOT NULL,
    data       jsonb,
    rewards    jsonb NOT NULL,
    UNIQUE (player_id, source),
    CONSTRAINT paid_items_never_expire CHECK (NOT paid_for OR expires_at IS NULL)
);
CREATE INDEX inbox_unclaimed ON inbox_items (player_id, id) WHERE claimed_at IS NULL;
