-- +goose Up

CREATE TABLE player_lists (
    id         uuid PRIMARY KEY,
    created_at timestamptz NOT NULL,
    name       text NOT NULL,
    author     text NOT NULL,
    players    bigint NOT NULL,
    unknown    bigint NOT NULL
);

-- No foreign keys: a million checks would double the time of an upload, and the one statement
-- that adds members takes them from players.
CREATE TABLE player_list_members (
    list_id   uuid NOT NULL,
    player_id uuid NOT NULL,
    PRIMARY KEY (list_id, player_id)
);

CREATE TABLE player_list_unknowns (
    list_id    uuid NOT NULL,
    position   bigint NOT NULL,
    row_number bigint NOT NULL,
    text       text NOT NULL,
    malformed  boolean NOT NULL,
    PRIMARY KEY (list_id, position)
);

CREATE TABLE mailings (
    id          uuid PRIMARY KEY,
    source      text COLLATE "C" NOT NULL UNIQUE, -- Of its inbox items.
    created_at  timestamptz NOT NULL,
    author      text NOT NULL,
    title       text NOT NULL,
    body        text NOT NULL,
    rewards     jsonb NOT NULL,
    expires_at  timestamptz,
    paid_for    boolean NOT NULL,
    audience    text NOT NULL CHECK (audience IN ('ids', 'list', 'everyone')),
    list_id     uuid,
    players     bigint NOT NULL,
    sent        bigint NOT NULL,
    -- Players are reached in order of id, and this is the last so far.
    sent_through uuid,
    state       text NOT NULL CHECK (state IN ('sending', 'sent', 'recalled'))
);
CREATE INDEX mailings_sending ON mailings (id) WHERE state = 'sending';
CREATE INDEX mailings_recalled ON mailings (source) WHERE state = 'recalled';
CREATE INDEX mailings_created ON mailings (created_at, id);

-- Apart from mailings, so that a claim never waits for a batch that is being sent. A recall and
-- the claims that are under way take turns on this row.
CREATE TABLE mailing_claims (
    source   text COLLATE "C" PRIMARY KEY,
    claims   bigint NOT NULL,
    recalled boolean NOT NULL DEFAULT false
);

INSERT INTO mailings (id, source, created_at, author, title, body, rewards, expires_at, paid_for, audience, players, sent, state)
SELECT substr(source, 6)::uuid, source, created_at, coalesce(audit.actor, ''), title, body, rewards, expires_at, paid_for, 'ids', players, players, 'sent'
FROM (
    SELECT source, min(created_at) AS created_at, title, body, rewards, expires_at, paid_for, count(*) AS players
    FROM inbox_items WHERE kind = 'mail'
    GROUP BY source, title, body, rewards, expires_at, paid_for
) sent
LEFT JOIN (SELECT target, actor FROM audit WHERE action = 'mail.send') audit ON audit.target = 'mail/' || substr(sent.source, 6);

INSERT INTO mailing_claims (source, claims)
SELECT source, count(*) FROM inbox_items WHERE kind = 'mail' AND claimed_at IS NOT NULL GROUP BY source;
