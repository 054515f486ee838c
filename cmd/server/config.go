package main

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guildhall/guildhall/internal/app"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/input"
)

func configCommand(t *target) *cobra.Command {
	var (
		cause      settings.Cause
		noticeFile string
	)
	readNotice := func(*cobra.Command, []string) error {
		if noticeFile == "" {
			return nil
		}
		content, err := input.ReadFile(noticeFile)
		if cause.Notice = new(settings.Notice); err == nil {
			err = input.NewDecoder(reflect.TypeFor[settings.Notice]()).Decode(content, cause.Notice)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", noticeFile, err)
		}
		return nil
	}
	plan := func(cmd *cobra.Command, run *action.Action[settings.Bundle, settings.Plan], path string) ([]settings.Change, error) {
		files, err := settings.ReadPath(path)
		if err != nil {
			return nil, err
		}
		planned, err := run.Run(cmd.Context(), operator(), settings.Bundle{Settings: files.Documents, Cause: cause})
		return planned.Changes, files.Blame(err)
	}

	apply := &cobra.Command{
		Use: "apply PATH", Short: "Write the settings of a file or folder, all or none", Args: cobra.ExactArgs(1),
		RunE: t.withGame(func(cmd *cobra.Command, game *app.Game, args []string) error {
			changes, err := plan(cmd, game.Settings.Apply, args[0])
			if err != nil {
				return fmt.Errorf("%w\nNothing was applied", err)
			}
			for _, change := range changes {
				fmt.Fprintf(cmd.OutOrStdout(), "%s: now version %d\n", change.Key, change.Version)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%d changed\n", len(changes))
			return nil
		}),
	}
	var exitCode bool
	diff := &cobra.Command{
		Use: "diff PATH", Short: "Check settings and show what applying them would change", Args: cobra.ExactArgs(1),
		RunE: t.withGame(func(cmd *cobra.Command, game *app.Game, args []string) error {
			changes, err := plan(cmd, game.Settings.Diff, args[0])
			if err != nil {
				return err
			}
			text, err := settings.UnifiedDiff(changes)
			fmt.Fprint(cmd.OutOrStdout(), text)
			if err == nil && exitCode && len(changes) > 0 {
				return errors.New("the settings differ")
			}
			return err
		}),
	}
	export := &cobra.Command{
		Use: "export DIR", Short: "Write the live settings to DIR/KIND/NAME.yaml", Args: cobra.ExactArgs(1),
		RunE: t.withGame(func(cmd *cobra.Command, game *app.Game, args []string) error {
			all := game.Settings.All()
			err := settings.Export(args[0], all)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "%d exported\n", len(all))
			}
			return err
		}),
	}
	remove := &cobra.Command{
		Use: "delete KIND/NAME", Short: "Delete a setting", Args: cobra.ExactArgs(1),
		RunE: t.withGame(func(cmd *cobra.Command, game *app.Game, args []string) error {
			kind, name, _ := strings.Cut(args[0], "/")
			_, err := game.Settings.Delete.Run(cmd.Context(), operator(), settings.Deletion{Key: settings.Key{Kind: kind, Name: name}, Cause: cause})
			return err
		}),
	}
	diff.Flags().BoolVar(&exitCode, "exit-code", false, "fail if anything would change")
	for _, cmd := range []*cobra.Command{apply, remove} {
		cmd.Flags().StringVar(&cause.Reason, "reason", "", "why, for the history and the audit trail")
		cmd.Flags().StringVar(&noticeFile, "notice", "", "YAML `file` with the notice of a major change")
		cmd.PreRunE = readNotice
	}
	return group("config", "Keep a game's live settings in files", apply, diff, export, remove)
}
