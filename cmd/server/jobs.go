package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/guildhall/guildhall/internal/app"
)

func jobsCommand(t *target) *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List the jobs that can be run", Args: cobra.NoArgs,
		RunE: t.withGame(func(cmd *cobra.Command, game *app.Game, _ []string) error {
			fmt.Fprintln(cmd.OutOrStdout(), strings.Join(game.Jobs.Schedules(), "\n"))
			return nil
		}),
	}
	var timeout time.Duration
	run := &cobra.Command{
		Use: "run NAME", Short: "Have the running server do a scheduled job now, and wait for it", Args: cobra.ExactArgs(1),
		RunE: t.withGame(func(cmd *cobra.Command, game *app.Game, args []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			return game.Jobs.Run(ctx, args[0])
		}),
	}
	run.Flags().DurationVar(&timeout, "timeout", 10*time.Minute, "how long to wait")
	return group("jobs", "Run scheduled jobs by hand", list, run)
}
