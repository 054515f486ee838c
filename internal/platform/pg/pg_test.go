package pg_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestUnreachableTellsOutagesFromMistakes(t *testing.T) {
	t.Parallel()
	pool := openNotes(t).Main
	exec := func(ctx context.Context, sql string, args ...any) error {
		_, err := pool.Exec(ctx, sql, args...)
		require.Error(t, err, sql)
		return fmt.Errorf("wrapped: %w", err)
	}
	ctx := t.Context()
	expired, cancel := context.WithTimeout(ctx, 0)
	defer cancel()
	_, noServer := pg.Open(ctx, "host="+t.TempDir(), 2)
	for _, err := range []error{
		noServer,
		exec(expired, "SELECT 1"),
		exec(ctx, "SELECT pg_terminate_backend(pg_backend_pid())"),
		exec(ctx, "SET TRANSACTION READ ONLY; INSERT INTO notes VALUES (1)"),
		exec(ctx, "DO 'BEGIN RAISE disk_full; END'"),
	} {
		assert.True(t, pg.Unreachable(err), err)
	}

	twice, overflow := exec(ctx, "INSERT INTO notes VALUES (1), (1)"), exec(ctx, "SELECT 2147483647 + 1")
	none := pool.QueryRow(ctx, "SELECT n FROM notes").Scan(new(int))
	for _, err := range []error{
		nil, twice, overflow, none, exec(ctx, "SELECT $1::text", "\x00"), exec(ctx, "SELECT $1::int", math.MaxInt64), fault.Field("a", "is bad"),
	} {
		assert.False(t, pg.Unreachable(err), err)
	}
	detail, violated := pg.Violation(twice, "once")
	assert.True(t, violated)
	assert.Contains(t, detail, "already exists")
	_, violated = pg.Violation(twice, "other")
	assert.False(t, violated)
	assert.True(t, pg.NoRows(none))
}

func TestValuesRoundTrip(t *testing.T) {
	t.Parallel()
	pool := openNotes(t).Batch
	now, ids := time.Date(2027, 1, 2, 3, 4, 5, 6000, time.UTC), []id.ID{id.New(), {}}
	for _, blobs := range [][][]byte{nil, {}, {nil, {}, {0, 1}, bytes.Repeat([]byte{7}, 100_000)}} {
		var (
			gotBlobs   [][]byte
			gotTime    time.Time
			gotIDs     []id.ID
			zeroIsNull bool
		)
		const echo = "SELECT $1::bytea[], $2::timestamptz, $3::uuid[], $4::uuid IS NULL"
		require.NoError(t, pool.QueryRow(t.Context(), echo, blobs, now, ids, id.ID{}).Scan(&gotBlobs, &gotTime, &gotIDs, &zeroIsNull))
		assert.Equal(t, []any{blobs, now, ids, true}, []any{gotBlobs, gotTime, gotIDs, zeroIsNull})
	}
}

func TestATurnIsPassedOnAndSurvivesABrokenConnection(t *testing.T) {
	t.Parallel()
	ctx, pool := t.Context(), pgtest.Open(t).Main
	first, second := pg.NewTurns(pool), pg.NewTurns(pool)
	defer first.Close(ctx)
	defer second.Close(ctx)
	finish, err := first.Try(ctx, "sweep")
	require.NoError(t, err)
	_, err = second.Try(ctx, "sweep")
	require.ErrorIs(t, err, pg.ErrLockHeld)
	finish()
	_, err = second.Try(ctx, "sweep")
	require.NoError(t, err)

	_, err = pool.Exec(ctx, `SELECT pg_terminate_backend(pid, 60000) FROM pg_locks
		WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
	require.NoError(t, err)
	_, err = first.Try(ctx, "sweep")
	require.NoError(t, err)
	_, err = second.Try(ctx, "another")
	require.NoError(t, err)
}

func TestALockHasOneHolderInEachDatabase(t *testing.T) {
	t.Parallel()
	ctx, databaseURL := t.Context(), pgtest.Empty(t)
	take := func(databaseURL string, patience time.Duration) *pg.Lock {
		lock, err := pg.TakeLock(ctx, databaseURL, pg.ServerLock, pg.Exclusive, patience)
		require.NoError(t, err)
		t.Cleanup(func() { lock.Release(ctx) })
		return lock
	}
	first := take(databaseURL, 0)
	_, err := pg.TakeLock(ctx, databaseURL, pg.ServerLock, pg.Exclusive, 0)
	require.ErrorIs(t, err, pg.ErrLockHeld)
	take(pgtest.Empty(t), 0)

	first.Release(ctx)
	second := take(databaseURL, time.Minute)
	require.NoError(t, second.Check(ctx))
	pgtest.Exec(t, databaseURL, `SELECT pg_terminate_backend(pid, 60000) FROM pg_locks
		WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
	assert.Error(t, second.Check(ctx))
}

func TestCommitsAreDurableWhateverTheDatabaseSays(t *testing.T) {
	t.Parallel()
	url := pgtest.Empty(t)
	pgtest.Exec(t, url, `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET synchronous_commit = off', current_database()); END $$`)
	db, err := pg.Open(t.Context(), url, 2)
	require.NoError(t, err)
	defer db.Close()
	for _, pool := range []pg.Pool{db.Main, db.Batch} {
		var setting string
		require.NoError(t, pool.QueryRow(t.Context(), "SHOW synchronous_commit").Scan(&setting))
		assert.Equal(t, "on", setting)
	}
}
