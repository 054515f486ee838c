-- +goose Up

-- These tables outlive a player, as the ledger does, so none refers to players.
CREATE TABLE orders (
    id         uuid PRIMARY KEY,
    player_id  uuid NOT NULL,
    created_at timestamptz NOT NULL,
    amount     bigint NOT NULL,
    currency   text NOT NULL, -- Empty where a store has not told the price.
    channel    text NOT NULL,
    product    text COLLATE "C" NOT NULL,
    type       text NOT NULL,
    rewards    jsonb NOT NULL, -- As the product had them.
    state      text NOT NULL CHECK (state IN ('pending', 'cancelled', 'paid', 'delivered', 'completed', 'refunding', 'refunded')),
    pay_url    text NOT NULL DEFAULT ''
);
CREATE INDEX orders_player ON orders (player_id, id);
CREATE INDEX orders_pending ON orders (created_at) WHERE state = 'pending';

-- The setting's rates, as minor units of the reporting currency for one of each other.
CREATE TABLE currency_rates (
    currency  text PRIMARY KEY,
    factor    numeric NOT NULL,
    reporting boolean NOT NULL
);
INSERT INTO currency_rates VALUES ('USD', 1, true);

-- Shares are thousandths of a percent. A zero time or an empty text is unknown.
CREATE TABLE transactions (
    id             uuid PRIMARY KEY, -- A hash of the key.
    order_id       uuid UNIQUE REFERENCES orders, -- NULL while it is parked, and if only its refund is known.
    player_id      uuid,
    holder_id      uuid, -- Who has its entitlement, which a restore moves.
    recorded_at    timestamptz NOT NULL,
    purchased_at   timestamptz NOT NULL,
    access_until   timestamptz NOT NULL,
    access_as_of   timestamptz NOT NULL,
    refund_as_of   timestamptz NOT NULL,
    changed_at     timestamptz NOT NULL,
    amount         bigint NOT NULL,
    quantity       bigint NOT NULL,
    worth          bigint, -- The amount in the reporting currency, if a rate is stated.
    kept           integer NOT NULL CHECK (kept BETWEEN 0 AND 100000), -- The share that has not been refunded.
    applied        integer NOT NULL DEFAULT 0, -- The share of the goods that has been given.
    moves          integer NOT NULL DEFAULT 0,
    test           boolean NOT NULL,
    unacknowledged boolean NOT NULL,
    counted        boolean NOT NULL DEFAULT false, -- In its day's revenue.
    channel        text NOT NULL,
    environment    text NOT NULL,
    external_id    text COLLATE "C" NOT NULL,
    reference      text COLLATE "C" NOT NULL,
    currency       text NOT NULL,
    store_product  text COLLATE "C" NOT NULL,
    product        text COLLATE "C" NOT NULL,
    account        text NOT NULL,
    subscription   text COLLATE "C" NOT NULL,
    replaces       text COLLATE "C" NOT NULL,
    handle         text NOT NULL,
    problem        text NOT NULL,
    debt           jsonb NOT NULL DEFAULT '[]',
    UNIQUE (external_id, channel, environment)
) WITH (fillfactor = 90);
CREATE INDEX transactions_player ON transactions (player_id) INCLUDE (purchased_at, worth, applied, quantity, product, test);
CREATE INDEX transactions_holder ON transactions (holder_id) WHERE holder_id IS NOT NULL;
CREATE INDEX transactions_purchased ON transactions (purchased_at, id);
CREATE INDEX transactions_reference ON transactions (reference) WHERE reference <> '';
CREATE INDEX transactions_subscription ON transactions (subscription, purchased_at) WHERE subscription <> '';
CREATE INDEX transactions_replaces ON transactions (replaces) WHERE replaces <> '';
CREATE INDEX transactions_undelivered ON transactions (id) WHERE order_id IS NOT NULL AND applied <> kept;
CREATE INDEX transactions_problem ON transactions (problem, id) WHERE problem <> '';
CREATE INDEX transactions_unacknowledged ON transactions (id) WHERE unacknowledged AND applied > 0;
CREATE INDEX transactions_uncounted ON transactions (purchased_at) WHERE NOT counted;
CREATE INDEX transactions_unrated ON transactions (currency) WHERE worth IS NULL AND currency <> '';
CREATE INDEX transactions_debt ON transactions (purchased_at, id) WHERE debt <> '[]';

CREATE TABLE payment_callbacks (
    id             uuid PRIMARY KEY,
    transaction_id uuid,
    order_id       uuid,
    received_at    timestamptz NOT NULL,
    channel        text NOT NULL,
    type           text NOT NULL,
    outcome        text NOT NULL CHECK (outcome IN ('recorded', 'duplicate', 'ignored', 'mismatched', 'rejected')),
    cause          text NOT NULL,
    body           text NOT NULL
);
CREATE INDEX payment_callbacks_transaction ON payment_callbacks (transaction_id) WHERE transaction_id IS NOT NULL;
CREATE INDEX payment_callbacks_order ON payment_callbacks (order_id) WHERE order_id IS NOT NULL;
CREATE INDEX payment_callbacks_refused ON payment_callbacks (outcome, id) WHERE outcome IN ('mismatched', 'rejected');

CREATE TABLE stats_revenue (
    day       date PRIMARY KEY,
    revenue   bigint NOT NULL,
    payers    bigint NOT NULL,
    purchases bigint NOT NULL,
    unrated   bigint NOT NULL
);
