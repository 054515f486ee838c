-- +goose Up

-- Part of the settings' snapshot: every change raises game_state.settings_revision.
CREATE TABLE pauses (
    kind      text NOT NULL, -- A kind of setting, or 'job'.
    name      text NOT NULL,
    paused_at timestamptz NOT NULL,
    paused_by text NOT NULL,
    reason    text NOT NULL,
    PRIMARY KEY (kind, name)
);

CREATE TABLE scheduled_changes (
    id           uuid PRIMARY KEY,
    kind         text NOT NULL,
    name         text NOT NULL,
    value        jsonb NOT NULL,
    -- The version that it expects to replace.
    base_version bigint NOT NULL,
    publish_at   timestamptz NOT NULL,
    author       text NOT NULL,
    token_id     uuid,
    reason       text NOT NULL,
    notice       jsonb,
    state        text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'published', 'cancelled', 'failed')),
    error        text NOT NULL DEFAULT ''
);
CREATE INDEX scheduled_changes_due ON scheduled_changes (publish_at, id) WHERE state = 'pending';

CREATE TABLE change_notices (
    id            uuid PRIMARY KEY,
    created_at    timestamptz NOT NULL,
    author        text NOT NULL,
    settings      text NOT NULL,
    reason        text NOT NULL,
    takes_effect  timestamptz NOT NULL,
    scope         text NOT NULL,
    rollback_plan text NOT NULL,
    owner         text NOT NULL,
    verification  text NOT NULL
);

-- Times here are real ones.
CREATE TABLE processes (
    id                uuid PRIMARY KEY,
    host              text NOT NULL,
    pid               bigint NOT NULL,
    roles             text NOT NULL,
    release           text NOT NULL,
    started_at        timestamptz NOT NULL DEFAULT now(),
    seen_at           timestamptz NOT NULL DEFAULT now(),
    settings_revision bigint NOT NULL,
    unreadable        bigint NOT NULL,
    lagging_since     timestamptz,
    reload_wanted     boolean NOT NULL DEFAULT false,
    reloads           bigint NOT NULL DEFAULT 0
);

CREATE TABLE notifications (
    id         uuid PRIMARY KEY,
    created_at timestamptz NOT NULL,
    channel    text NOT NULL,
    key        text NOT NULL,
    reply_to   text NOT NULL, -- The key of an earlier notification, or empty.
    card       jsonb NOT NULL,
    sent_at    timestamptz,
    message_id text NOT NULL DEFAULT '',
    error      text NOT NULL DEFAULT '',
    UNIQUE (channel, key)
);

CREATE TABLE uploads (
    id          uuid PRIMARY KEY,
    created_at  timestamptz NOT NULL,
    blob        text COLLATE "C" NOT NULL,
    public      boolean NOT NULL,
    filename    text NOT NULL,
    size        bigint NOT NULL,
    uploader_id uuid,
    uploader    text NOT NULL
);
CREATE INDEX uploads_blob ON uploads (blob);
