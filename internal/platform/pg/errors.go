package pg

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// NoRows reports whether a query for one row found none.
func NoRows(err error) bool { return errors.Is(err, pgx.ErrNoRows) }

// Violation reports whether err is a violation of the named constraint, and returns its detail.
func Violation(err error, constraint string) (detail string, violated bool) {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.ConstraintName == constraint {
		return refusal.Detail, true
	}
	return "", false
}

// Unreachable reports whether the database was down, out of resources or too slow. A write
// that fails like this may still have been committed.
func Unreachable(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if code := state(err); code != "" {
		const readOnly = "25006" // What a former primary answers after a failover.
		class := code[:2]
		return class == "08" || class == "53" || class == "57" || class == "58" || code == readOnly
	}
	_, network := errors.AsType[net.Error](err)
	return network || pgconn.SafeToRetry(err) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.Canceled)
}

// TimedOut reports whether PostgreSQL cancelled the statement.
func TimedOut(err error) bool { return state(err) == "57014" }

func lockTimedOut(err error) bool { return state(err) == "55P03" }

// Deadlocked reports whether PostgreSQL rolled the work back to let another through. It can be run again.
func Deadlocked(err error) bool { return strings.HasPrefix(state(err), "40") }

func state(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

// NoSuchPlayer reports whether a row was refused because its player does not exist. Every foreign
// key to players has a name that ends so.
func NoSuchPlayer(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && strings.HasSuffix(refusal.ConstraintName, "_player_id_fkey")
}
