-- +goose NO TRANSACTION
-- +goose Up

-- Built without blocking a running server. Each is dropped first, because a build that was
-- interrupted leaves an invalid index that IF NOT EXISTS would take for a good one.
DROP INDEX CONCURRENTLY IF EXISTS players_created;
CREATE INDEX CONCURRENTLY players_created ON players (created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS players_nickname;
CREATE INDEX CONCURRENTLY players_nickname ON players ((lower(nickname COLLATE letter_case) COLLATE "C"), id);
DROP INDEX CONCURRENTLY IF EXISTS players_country;
CREATE INDEX CONCURRENTLY players_country ON players (country, created_at, id) WHERE country <> '';
DROP INDEX CONCURRENTLY IF EXISTS players_platform;
CREATE INDEX CONCURRENTLY players_platform ON players (platform, created_at, id) WHERE platform <> '';
DROP INDEX CONCURRENTLY IF EXISTS players_build;
CREATE INDEX CONCURRENTLY players_build ON players (build, created_at, id) WHERE build <> '';
DROP INDEX CONCURRENTLY IF EXISTS ledger_id;
CREATE INDEX CONCURRENTLY ledger_id ON ledger (id);
DROP INDEX CONCURRENTLY IF EXISTS ledger_created;
CREATE INDEX CONCURRENTLY ledger_created ON ledger (created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS inbox_created;
CREATE INDEX CONCURRENTLY inbox_created ON inbox_items (created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS inbox_source;
CREATE INDEX CONCURRENTLY inbox_source ON inbox_items (source, created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS inbox_expiring;
CREATE INDEX CONCURRENTLY inbox_expiring ON inbox_items (expires_at, id) WHERE claimed_at IS NULL AND expires_at IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS deliveries_created;
CREATE INDEX CONCURRENTLY deliveries_created ON deliveries (created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS audit_created;
CREATE INDEX CONCURRENTLY audit_created ON audit (created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS audit_actor;
CREATE INDEX CONCURRENTLY audit_actor ON audit (actor, created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS audit_action;
CREATE INDEX CONCURRENTLY audit_action ON audit (action, created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS audit_target;
CREATE INDEX CONCURRENTLY audit_target ON audit ((target COLLATE "C"), created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS events_occurred;
CREATE INDEX CONCURRENTLY events_occurred ON events (occurred_at, id);

INSERT INTO packages (name)
SELECT package FROM devices GROUP BY package ORDER BY count(*) DESC
ON CONFLICT DO NOTHING;
