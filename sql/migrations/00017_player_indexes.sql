-- +goose NO TRANSACTION
-- +goose Up

-- Built as those of 00011 are.
DROP INDEX CONCURRENTLY IF EXISTS players_due;
CREATE INDEX CONCURRENTLY players_due ON players (delete_at) WHERE delete_at IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS devices_home;
CREATE UNIQUE INDEX CONCURRENTLY devices_home ON devices (home_id) WHERE home_id IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS scores_player;
CREATE INDEX CONCURRENTLY scores_player ON leaderboard_scores (player_id);
DROP INDEX CONCURRENTLY IF EXISTS events_player;
CREATE INDEX CONCURRENTLY events_player ON events (player_id) WHERE player_id IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS inbox_likes;
CREATE INDEX CONCURRENTLY inbox_likes ON inbox_items (player_id) WHERE kind = 'likes' AND claimed_at IS NULL;
