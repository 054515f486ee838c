// Command withdb runs a command with GUILDHALL_DATABASE_URL set to a throwaway, migrated database.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"

	"github.com/guildhall/guildhall/internal/platform/localpg"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/sql/migrations"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: withdb COMMAND [ARGUMENT...]")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, name string, args []string) (err error) {
	dir, err := os.MkdirTemp("", "guildhall-withdb-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	postgres, err := localpg.Start(ctx, localpg.Options{Dir: dir, Disposable: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, postgres.Stop()) }()

	url := postgres.URL("postgres")
	if _, err := pg.Migrate(ctx, url, migrations.FS); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "GUILDHALL_DATABASE_URL="+url), os.Stdout, os.Stderr
	return cmd.Run()
}
