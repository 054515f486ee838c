package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os/user"

	"github.com/spf13/cobra"

	"github.com/guildhall/guildhall/internal/app"
	"github.com/guildhall/guildhall/internal/dev"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

// target is the deployment and game that a command acts on.
type target struct {
	env             config.Env
	file, dir, game string
}

func (t *target) folder() dev.Folder { return cmp.Or(dev.Folder(t.dir), dev.DefaultFolder) }

// usesFolder reports whether the target is a development server: because its folder was named,
// or because nothing else was and the default folder is there.
func (t *target) usesFolder() bool {
	return t.file == "" && (t.dir != "" || t.env.Get("DATABASE_URL") == "" && t.folder().Exists())
}

func (t *target) load() (config.Config, error) {
	if !t.usesFolder() {
		return config.Load(t.file, t.env)
	}
	if !t.folder().Exists() {
		return config.Config{}, fmt.Errorf("no development server has run in %s; start one with `guildhall dev --dir %[1]s`", t.folder())
	}
	return config.Load(t.folder().ConfigFile(), t.env)
}

// withGame adapts a command's work to cobra, and gives it the chosen game.
func (t *target) withGame(work func(cmd *cobra.Command, game *app.Game, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		process, err := t.load()
		if err != nil {
			return err
		}
		chosen, err := process.Pick(t.game)
		if err != nil {
			return err
		}
		return t.open(cmd, process, chosen, func(game *app.Game) error { return work(cmd, game, args) })
	}
}

// forEachGame adapts a command's work to cobra, and runs it for the chosen game or else for all.
func (t *target) forEachGame(work func(*cobra.Command, config.Config, config.Game) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		process, err := t.load()
		if err != nil {
			return err
		}
		if t.game != "" {
			chosen, err := process.Pick(t.game)
			if err != nil {
				return err
			}
			process.Games = []config.Game{chosen}
		}
		for _, game := range process.Games {
			err = errors.Join(err, work(cmd, process, game))
		}
		return err
	}
}

func (t *target) open(cmd *cobra.Command, process config.Config, chosen config.Game, work func(*app.Game) error) error {
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	game, err := app.OpenGame(cmd.Context(), app.NewProcess(process, log), chosen)
	if pg.Unreachable(err) && t.usesFolder() {
		return fmt.Errorf("the development server of %s is not running; start it with `guildhall dev`", t.folder())
	} else if err != nil {
		return err
	}
	defer game.Close()
	return work(game)
}

// operator is who the audit trail says ran a command.
func operator() staff.Actor {
	if account, err := user.Current(); err == nil {
		return staff.Local("cli:" + account.Username)
	}
	return staff.Local("cli")
}
