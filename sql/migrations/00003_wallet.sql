-- +goose Up

CREATE TABLE balances (
    player_id uuid NOT NULL REFERENCES players,
    resource  text COLLATE "C" NOT NULL,
    amount    bigint NOT NULL CHECK (amount >= 0),
    PRIMARY KEY (player_id, resource)
) WITH (fillfactor = 85);

CREATE TABLE ledger (
    id         bigint GENERATED ALWAYS AS IDENTITY,
    player_id  uuid NOT NULL REFERENCES players,
    amount     bigint NOT NULL CHECK (amount <> 0),
    balance    bigint NOT NULL CHECK (balance >= 0),
    created_at timestamptz NOT NULL,
    resource   text COLLATE "C" NOT NULL,
    source     text COLLATE "C" NOT NULL,
    reason     text NOT NULL,
    PRIMARY KEY (player_id, id),
    UNIQUE (player_id, source, resource)
);

-- Goods that the client holds, on their way into its save.
CREATE TABLE deliveries (
    id              uuid PRIMARY KEY,
    player_id       uuid NOT NULL REFERENCES players,
    amount          bigint NOT NULL CHECK (amount <> 0),
    created_at      timestamptz NOT NULL,
    resource        text COLLATE "C" NOT NULL,
    source          text COLLATE "C" NOT NULL,
    acknowledged_at timestamptz,
    save_key        text COLLATE "C",
    save_version    bigint,
    UNIQUE (player_id, source, resource),
    CHECK (num_nulls(acknowledged_at, save_key, save_version) IN (0, 3))
);
CREATE INDEX deliveries_pending ON deliveries (player_id, id) WHERE acknowledged_at IS NULL;
