package pg_test

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
	"github.com/guildhall/guildhall/sql/migrations"
)

// asPlainOwner hands a database to a new role without any privilege, and returns its URL for that role.
func asPlainOwner(t *testing.T, adminURL string) string {
	t.Helper()
	parsed, err := url.Parse(adminURL)
	require.NoError(t, err)
	name := strings.TrimPrefix(parsed.Path, "/")
	pgtest.Exec(t, adminURL, fmt.Sprintf("CREATE ROLE %[1]s LOGIN PASSWORD '%[1]s'; ALTER DATABASE %[1]s OWNER TO %[1]s", name))
	t.Cleanup(func() {
		pgtest.Exec(t, adminURL, fmt.Sprintf("REASSIGN OWNED BY %[1]s TO CURRENT_USER; DROP ROLE %[1]s", name))
	})
	parsed.User = url.UserPassword(name, name)
	return parsed.String()
}

func TestAPlainRoleMigratesConcurrentlyAndEachStepRunsOnce(t *testing.T) {
	t.Parallel()
	ctx, databaseURL := t.Context(), asPlainOwner(t, pgtest.Empty(t))
	db, err := pg.Open(ctx, databaseURL, 2)
	require.NoError(t, err)
	defer db.Close()
	require.Zero(t, count(t, db.Main, "pg_roles WHERE rolname = current_user AND (rolsuper OR rolcreatedb)"))
	require.ErrorIs(t, pg.CheckMigrated(ctx, db.Main, migrations.FS), pg.ErrUnmigrated)

	var (
		applied [2]int
		errs    [2]error
		both    sync.WaitGroup
	)
	for i := range applied {
		both.Go(func() { applied[i], errs[i] = pg.Migrate(ctx, databaseURL, migrations.FS) })
	}
	both.Wait()
	require.NoError(t, errors.Join(errs[:]...))
	steps := count(t, db.Main, "river_migration") + count(t, db.Main, "goose_db_version WHERE version_id > 0")
	assert.ElementsMatch(t, []int{0, steps}, applied)

	again, err := pg.Migrate(ctx, databaseURL, migrations.FS)
	require.NoError(t, err)
	assert.Zero(t, again)
	assert.NoError(t, pg.CheckMigrated(ctx, db.Main, migrations.FS))
}

func TestADatabaseMayBeAheadButNotBehind(t *testing.T) {
	t.Parallel()
	step := &fstest.MapFile{Data: []byte("-- +goose Up\nSELECT 1;\n")}
	older, newer := fstest.MapFS{"1_a.sql": step}, fstest.MapFS{"1_a.sql": step, "2_b.sql": step}
	ctx, pool := t.Context(), openNotes(t).Main

	_, err := pg.Migrate(ctx, pool.Config().ConnString(), older)
	require.NoError(t, err)
	require.ErrorIs(t, pg.CheckMigrated(ctx, pool, newer), pg.ErrUnmigrated)
	_, err = pg.Migrate(ctx, pool.Config().ConnString(), newer)
	require.NoError(t, err)
	assert.NoError(t, pg.CheckMigrated(ctx, pool, older))
}
