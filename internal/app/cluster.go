package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/rds"
)

// joinCluster checks that the game's part of Redis is its own, and links its bus until leave is called.
func (g *Game) joinCluster(ctx context.Context, patience time.Duration) (leave func(), err error) {
	if err := g.Redis.Check(ctx); err != nil {
		return nil, fmt.Errorf("game %s: Redis refuses this server; check the user, password and database number in GUILDHALL_REDIS_URL: %w", g.Name, err)
	}
	database, err := db.New(g.DB.Main).DatabaseFingerprint(ctx)
	if err != nil {
		return nil, fmt.Errorf("game %s: identify the database: %w", g.Name, err)
	}
	release, err := g.Redis.Claim(ctx, database, patience)
	if errors.Is(err, rds.ErrPrefixTaken) {
		return nil, fmt.Errorf("game %s: a running server of another database uses the Redis prefix %q; give this game a GUILDHALL_REDIS_PREFIX of its own",
			g.Name, g.config.Redis.Prefix)
	} else if err != nil {
		return nil, err
	}
	unlink := g.Bus.Link(ctx, g.Redis, g.Log, g.Metrics)
	return func() {
		unlink()
		release()
	}, nil
}

// agreeOnPrefix fails if another holder of the game's lock would neither hear this process nor share its ranks.
func (g *Game) agreeOnPrefix(ctx context.Context, lock *pg.Lock, patience time.Duration) error {
	if g.Redis == nil {
		return nil
	}
	err := lock.Agree(ctx, rds.Namespace(g.config.Redis.Prefix), patience)
	if errors.Is(err, pg.ErrLockHeld) {
		return fmt.Errorf("the running servers of this database have another Redis prefix than %q; "+
			"give this one the same GUILDHALL_REDIS_PREFIX, or stop them all to change it", g.config.Redis.Prefix)
	}
	return err
}

// warnIfNoWorker is for a server without the worker role.
func (g *Game) warnIfNoWorker(ctx context.Context) {
	if g.Redis == nil || !g.fleet.HasWorker(ctx) {
		g.Log.WarnContext(ctx, "no server has the worker role, so no job runs and prizes wait until one starts with it")
	}
}
