package pg

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// ErrTransactionPooling means that locks and settings would be left on connections that others use.
var ErrTransactionPooling = errors.New("GUILDHALL_DATABASE_URL leads to a pooler that shares connections between transactions, " +
	"which breaks locks; in PgBouncer set pool_mode = session for this database, or connect to PostgreSQL directly")

// checkSessions fails unless each connection has a server process to itself.
func checkSessions(ctx context.Context, url string) error {
	first, err := connect(ctx, url)
	if err != nil {
		return err
	}
	defer hangUp(ctx, first)
	own, err := backend(ctx, first)
	// A pooler makes up the process ID that it tells a client at the start.
	if err != nil || own == first.PgConn().PID() {
		return err
	}
	second, err := connect(ctx, url)
	if err != nil {
		return err
	}
	defer hangUp(ctx, second)
	// One that reuses its latest connection gives both the same. One that rotates gives the first another.
	for _, conn := range []*pgx.Conn{first, second, first, first, second, second, first} {
		process, err := backend(ctx, conn)
		if err != nil {
			return err
		}
		if (process == own) != (conn == first) {
			return ErrTransactionPooling
		}
	}
	return nil
}

func backend(ctx context.Context, conn *pgx.Conn) (process uint32, err error) {
	if err := conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&process); err != nil {
		return 0, fmt.Errorf("reach PostgreSQL: %w", err)
	}
	return process, nil
}
