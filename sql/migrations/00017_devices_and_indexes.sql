-- +goose NO TRANSACTION
-- +goose Up

-- A transaction for each table: a running server locks them and the players in either order.

-- A device signs in to player_id. It is that account's own unless via is set, which makes it a peer.
-- These columns have no foreign keys, since every new account would pay for them.
ALTER TABLE devices
    ADD COLUMN IF NOT EXISTS via      text, -- The type of the identity by which it joined.
    ADD COLUMN IF NOT EXISTS home_id  uuid, -- The account that it had before, and returns to.
    -- It is a WeChat or Telegram account, which signs in by the identity itself.
    ADD COLUMN IF NOT EXISTS mini_app boolean NOT NULL DEFAULT false,
    -- Part of each session's id, and new with each change of account. NULL stands for player_id.
    ADD COLUMN IF NOT EXISTS tag      uuid,
    -- What its last activation said.
    ADD COLUMN IF NOT EXISTS platform text NOT NULL DEFAULT '',
    ADD COLUMN IF NOT EXISTS build    text NOT NULL DEFAULT '',
    ADD COLUMN IF NOT EXISTS language text NOT NULL DEFAULT '',
    ADD COLUMN IF NOT EXISTS country  text NOT NULL DEFAULT '',
    ADD COLUMN IF NOT EXISTS address  text NOT NULL DEFAULT '';

ALTER TABLE revocations ADD COLUMN IF NOT EXISTS reason text NOT NULL DEFAULT '';

ALTER TABLE mailings ADD COLUMN IF NOT EXISTS erased bigint NOT NULL DEFAULT 0; -- Its items that went with their players.
ALTER TABLE notifications ADD COLUMN IF NOT EXISTS player_id uuid;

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
DROP INDEX CONCURRENTLY IF EXISTS notifications_player;
CREATE INDEX CONCURRENTLY notifications_player ON notifications (player_id) WHERE player_id IS NOT NULL;
