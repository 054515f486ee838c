package pg_test

import (
	"context"
	"os"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// openNotes returns a database with one small table, whose constraint is checked at the commit.
func openNotes(t *testing.T) *pg.DB {
	t.Helper()
	databaseURL := pgtest.Empty(t)
	pgtest.Exec(t, databaseURL, "CREATE TABLE notes (n int CONSTRAINT once UNIQUE DEFERRABLE INITIALLY DEFERRED)")
	db, err := pg.Open(t.Context(), databaseURL, 2)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}

func count(t *testing.T, pool pg.Pool, table string) (rows int) {
	t.Helper()
	require.NoError(t, pool.QueryRow(t.Context(), "SELECT count(*) FROM "+table).Scan(&rows))
	return rows
}

func TestHowTransactionsEnd(t *testing.T) {
	t.Parallel()
	pool := openNotes(t).Main
	for name, c := range map[string]struct {
		sql      string
		cancel   bool
		returned error
		want     pg.Outcome
	}{
		"success":                {want: pg.Committed},
		"failure":                {returned: os.ErrInvalid, want: pg.RolledBack},
		"success, cancelled":     {cancel: true, want: pg.Committed},
		"failure, cancelled":     {cancel: true, returned: context.Canceled, want: pg.RolledBack},
		"an ignored error":       {sql: "SELECT 1/0", want: pg.RolledBack},
		"a refused commit":       {sql: "INSERT INTO notes VALUES (1)", want: pg.RolledBack},
		"a connection that ends": {sql: "SELECT pg_terminate_backend(pg_backend_pid())", want: pg.InDoubt},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := pool.Exec(ctx, "DELETE FROM notes")
		require.NoError(t, err)
		var outcomes []pg.Outcome
		var conn *pgconn.PgConn
		seenOnCommit := 0
		err = pool.InTx(ctx, func(tx *pg.Tx) error {
			conn = tx.Conn().PgConn()
			tx.OnEnd(func(outcome pg.Outcome) { outcomes = append(outcomes, outcome) })
			tx.OnCommit(func() { seenOnCommit = 1 + count(t, pool, "notes") })
			_, _ = tx.Exec(ctx, "INSERT INTO notes VALUES (1);"+c.sql)
			if c.cancel {
				cancel()
			}
			return c.returned
		})
		cancel()
		assert.Equal(t, []pg.Outcome{c.want}, outcomes, name)
		if c.want == pg.Committed {
			require.NoError(t, err, name)
			assert.Equal(t, 2, seenOnCommit, name)
			continue
		}
		require.Error(t, err, name)
		assert.Zero(t, seenOnCommit+count(t, pool, "notes"), name)
		if c.want == pg.RolledBack {
			assert.False(t, conn.IsClosed(), "%s: the connection is kept", name)
		}
	}
}

func TestAPanicRollsBack(t *testing.T) {
	t.Parallel()
	pool := openNotes(t).Main
	assert.Panics(t, func() {
		_ = pool.InTx(t.Context(), func(tx *pg.Tx) error {
			_, _ = tx.Exec(t.Context(), "INSERT INTO notes VALUES (1)")
			panic("broken")
		})
	})
	assert.Zero(t, pool.Stat().AcquiredConns())
	assert.Zero(t, count(t, pool, "notes"))
}

func TestADeadlockIsRetriedThreeTimesAtMost(t *testing.T) {
	t.Parallel()
	pool := openNotes(t).Main
	for _, deadlocks := range []int{5, 2} {
		attempts := 0
		err := pool.InTx(t.Context(), func(tx *pg.Tx) error {
			sql := "INSERT INTO notes VALUES (1);"
			if attempts++; attempts <= deadlocks {
				sql += "DO 'BEGIN RAISE deadlock_detected; END'"
			}
			_, err := tx.Exec(t.Context(), sql)
			return err
		})
		assert.Equal(t, 3, attempts)
		assert.Equal(t, deadlocks < 3, err == nil)
	}
	assert.Equal(t, 1, count(t, pool, "notes"))
}
