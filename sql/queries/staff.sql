-- name: OperatorTokenInsert :one
INSERT INTO operator_tokens (id, hash, name, role, expires_at)
VALUES (@id, @hash, @name, @role, now() + make_interval(secs => @seconds::float8))
RETURNING expires_at;

-- name: OperatorTokenFind :one
SELECT id, name, role FROM operator_tokens WHERE hash = @hash AND revoked_at IS NULL AND expires_at > now();

-- name: OperatorTokens :many
SELECT id, name, role, expires_at FROM operator_tokens
WHERE revoked_at IS NULL AND expires_at > now()
ORDER BY id;

-- name: OperatorTokenRevoke :execrows
UPDATE operator_tokens SET revoked_at = coalesce(revoked_at, now()) WHERE id = @id;
