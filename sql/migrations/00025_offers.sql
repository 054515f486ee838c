-- +goose Up

-- Every offer that there has been. Its sales take turns on this row.
CREATE TABLE offers (
    name  text COLLATE "C" PRIMARY KEY,
    stock bigint, -- The setting's, for all time, or NULL without a limit.
    sold  bigint NOT NULL DEFAULT 0,
    CONSTRAINT offers_never_oversold CHECK (sold <= stock)
) WITH (fillfactor = 50);

CREATE TABLE offer_sales (
    id        uuid PRIMARY KEY,
    player_id uuid NOT NULL,
    sold_at   timestamptz NOT NULL,
    offer     text COLLATE "C" NOT NULL
);
CREATE INDEX offer_sales_player ON offer_sales (player_id, offer, sold_at);
CREATE INDEX offer_sales_offer ON offer_sales (offer);

CREATE TABLE offer_tickets (
    id        uuid PRIMARY KEY,
    player_id uuid NOT NULL REFERENCES players,
    queued_at timestamptz NOT NULL,
    offer     text COLLATE "C" NOT NULL,
    state     text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'bought', 'refused')),
    code      text NOT NULL DEFAULT '',
    price     jsonb NOT NULL, -- As they were when it was queued.
    rewards   jsonb NOT NULL
);
CREATE INDEX offer_tickets_queued ON offer_tickets (id) WHERE state = 'queued';
CREATE UNIQUE INDEX offer_tickets_one_each ON offer_tickets (player_id, offer) WHERE state = 'queued';
CREATE INDEX offer_tickets_player ON offer_tickets (player_id);
