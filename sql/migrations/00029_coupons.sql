-- +goose Up

-- Every coupon that there has been. Its redemptions take turns on this row.
CREATE TABLE coupons (
    name     text COLLATE "C" PRIMARY KEY,
    total    bigint, -- The setting's, for all time, or NULL without a limit.
    redeemed bigint NOT NULL DEFAULT 0,
    CONSTRAINT coupons_within_total CHECK (redeemed <= total)
) WITH (fillfactor = 50);

CREATE TABLE coupon_batches (
    id         uuid PRIMARY KEY,
    coupon     text COLLATE "C" NOT NULL REFERENCES coupons,
    label      text NOT NULL,
    codes      bigint NOT NULL,
    withdrawn  bigint NOT NULL DEFAULT 0,
    author     text NOT NULL,
    created_at timestamptz NOT NULL
);

-- Shared codes are here too, so that one key keeps all codes apart.
CREATE TABLE coupon_codes (
    code     text COLLATE "C" PRIMARY KEY,
    coupon   text COLLATE "C" NOT NULL,
    batch_id uuid,
    state    text NOT NULL CHECK (state IN ('shared', 'unused', 'reserved', 'redeemed')),
    CHECK ((batch_id IS NULL) = (state = 'shared'))
);
CREATE UNIQUE INDEX coupon_codes_shared ON coupon_codes (coupon) WHERE state = 'shared';
CREATE INDEX coupon_codes_unused ON coupon_codes (coupon, code) WHERE state = 'unused';
CREATE INDEX coupon_codes_batch ON coupon_codes (batch_id, code);

CREATE TABLE coupon_redemptions (
    id          uuid PRIMARY KEY,
    player_id   uuid NOT NULL,
    redeemed_at timestamptz NOT NULL,
    shared      boolean NOT NULL,
    coupon      text COLLATE "C" NOT NULL,
    code        text COLLATE "C" -- NULL once the player is deleted, since it can lead to an X account.
);
CREATE INDEX coupon_redemptions_player ON coupon_redemptions (player_id, coupon);
CREATE UNIQUE INDEX coupon_redemptions_once ON coupon_redemptions (code) WHERE NOT shared;

CREATE TABLE x_campaigns (
    name         text COLLATE "C" PRIMARY KEY,
    post         text NOT NULL,
    since_id     text NOT NULL, -- Mentions up to this one have been stored.
    reposts_page text NOT NULL DEFAULT '', -- Where the walk through older reposters goes on.
    read_at      timestamptz,
    problem      text NOT NULL DEFAULT ''
);

CREATE TABLE x_entries (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    campaign  text COLLATE "C" NOT NULL REFERENCES x_campaigns,
    user_id   text COLLATE "C" NOT NULL,
    mentioned boolean NOT NULL,
    reposted  boolean NOT NULL,
    state     text NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'sending', 'sent', 'refused', 'review')),
    code      text COLLATE "C" UNIQUE REFERENCES coupon_codes,
    doubted   boolean NOT NULL DEFAULT false, -- The code may have arrived, so nobody else can have it.
    attempts  integer NOT NULL DEFAULT 0,
    tried_at  timestamptz, -- By PostgreSQL's clock.
    detail    text NOT NULL DEFAULT '',
    UNIQUE (campaign, user_id)
);
CREATE INDEX x_entries_due ON x_entries (campaign, id) WHERE state = 'waiting' AND mentioned AND reposted;
CREATE UNIQUE INDEX x_entries_one_sending ON x_entries (state) WHERE state = 'sending';

-- X's limits run in real time, so they go by PostgreSQL's clock, the only one that processes share.
CREATE TABLE x_limits (
    endpoint  text PRIMARY KEY,
    calls     timestamptz[] NOT NULL DEFAULT '{}',
    resume_at timestamptz NOT NULL DEFAULT 'epoch'
);
INSERT INTO x_limits (endpoint) VALUES ('token'), ('mentions'), ('reposts'), ('messages');

-- A refresh token works once, so the latest is kept here, encrypted.
CREATE TABLE x_tokens (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    sealed     bytea NOT NULL DEFAULT '',
    expires_at timestamptz NOT NULL DEFAULT 'epoch'
);
INSERT INTO x_tokens DEFAULT VALUES;
