-- name: SettingsRevision :one
SELECT settings_revision FROM game_state;

-- Makes writers take turns, and holds them off while a reader acts on what it read.
-- name: SettingsLock :one
SELECT settings_revision FROM game_state FOR UPDATE;

-- name: SettingsBumpRevision :exec
UPDATE game_state SET settings_revision = settings_revision + 1;

-- name: SettingsLatest :many
SELECT DISTINCT ON (kind, name) kind, name, version, value
FROM setting_versions
ORDER BY kind DESC, name DESC, version DESC;

-- name: SettingHistory :many
SELECT version, value, author, reason, created_at
FROM setting_versions
WHERE kind = @kind AND name = @name AND version < @before
ORDER BY version DESC
LIMIT @most::int;

-- name: SettingsInsert :exec
INSERT INTO setting_versions (kind, name, version, value, author, reason, created_at)
SELECT unnest(@kinds::text[]), unnest(@names::text[]), unnest(@versions::bigint[]), unnest(@contents::jsonb[]),
       @author, @reason, @now;
