-- +goose Up

-- A row is never deleted, so that approvals and tokens keep their person. No role means removed.
CREATE TABLE staff (
    id           uuid PRIMARY KEY,
    login        text COLLATE "C" NOT NULL UNIQUE,
    name         text NOT NULL DEFAULT '',
    role         text,
    -- The configuration gives the role, so the console cannot change it.
    configured   boolean NOT NULL DEFAULT false,
    -- Counts changes of role; part of the menu's version.
    revision     bigint NOT NULL DEFAULT 1,
    created_at   timestamptz NOT NULL DEFAULT now(),
    signed_in_at timestamptz
);

CREATE TABLE staff_links (
    staff_id   uuid PRIMARY KEY REFERENCES staff,
    hash       bytea NOT NULL UNIQUE,
    expires_at timestamptz NOT NULL
);

CREATE TABLE staff_sessions (
    hash       bytea PRIMARY KEY,
    staff_id   uuid NOT NULL REFERENCES staff,
    expires_at timestamptz NOT NULL
);
CREATE INDEX staff_sessions_staff ON staff_sessions (staff_id);

ALTER TABLE operator_tokens ADD COLUMN owner_id uuid REFERENCES staff;

CREATE TABLE approvals (
    id             uuid PRIMARY KEY,
    created_at     timestamptz NOT NULL,
    expires_at     timestamptz NOT NULL,
    action         text NOT NULL,
    input          json NOT NULL, -- Not jsonb, whose order of keys would make it another request.
    key            text NOT NULL,
    -- Of the request, so that a retry finds the approval that it asked for.
    fingerprint    bytea NOT NULL,
    gives          text NOT NULL,
    excess         text NOT NULL,
    basis          text NOT NULL, -- What it would replace; empty for nothing.
    reason         text NOT NULL,
    requester_id   uuid NOT NULL, -- A member of staff, or a token without an owner.
    requester      text NOT NULL,
    requester_role text NOT NULL,
    token_id       uuid,
    state          text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'approved', 'rejected', 'expired')),
    decider_id     uuid,
    decider        text,
    decided_at     timestamptz,
    CONSTRAINT approved_by_another CHECK (state <> 'approved' OR decider IS NOT NULL AND decider_id IS DISTINCT FROM requester_id)
);
CREATE UNIQUE INDEX approvals_pending ON approvals (fingerprint) WHERE state = 'pending';
CREATE INDEX approvals_request ON approvals (fingerprint, id);

-- What each person has given out on a game day without asking anyone.
CREATE TABLE reward_allowances (
    person_id uuid NOT NULL,
    resource  text COLLATE "C" NOT NULL,
    day       date NOT NULL,
    given     numeric NOT NULL,
    PRIMARY KEY (person_id, resource)
);
