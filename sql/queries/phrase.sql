-- Of several devices, the account's own comes first.
-- name: ReadersGet :many
SELECT p.id, p.nickname,
       coalesce((SELECT d.language FROM devices d WHERE d.player_id = p.id AND d.language <> '' ORDER BY d.via IS NOT NULL, d.hash LIMIT 1), '')::text AS language
FROM players p WHERE p.id = ANY(@players::uuid[]);
