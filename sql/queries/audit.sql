-- name: AuditInsert :exec
INSERT INTO audit (created_at, actor, token_id, action, reason, target, before, after)
SELECT @now, @actor, @token_id, @action, @reason, unnest(@targets::text[]), unnest(@befores::jsonb[]), unnest(@afters::jsonb[]);

-- name: AuditList :many
SELECT id, created_at, actor, action, target, reason, before, after
FROM audit WHERE id < @before_id ORDER BY id DESC LIMIT @most::int;
