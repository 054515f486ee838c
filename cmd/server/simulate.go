package main

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/simulate"
)

func simulateCommand(t *target) *cobra.Command {
	var options simulate.Options
	cmd := &cobra.Command{
		Use: "simulate", Short: "Play the demo game against a running server, and check the results", Args: cobra.NoArgs,
		Long: "Plays the demo game against a running server, and checks the results.\n" +
			"It moves the game's clock forward for good, so the server must allow rehearsal.",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			c, token := config.Default(), t.env.Get("TOKEN")
			if t.file != "" || t.dir != "" || token == "" && t.usesFolder() {
				c, err = t.load()
			} else {
				err = t.env.ApplyToProcess(&c)
			}
			if err == nil && token == "" && t.usesFolder() {
				token, err = t.folder().Token()
			}
			if token == "" || err != nil {
				return cmp.Or(err, errors.New("set GUILDHALL_TOKEN to an admin token, or name the folder of `guildhall dev` with --dir"))
			}
			options.GameURL, options.OpsURL, options.Token, options.Game = "http://"+c.Addr, "http://"+c.OpsAddr, token, t.game
			options.Out, options.Progress = cmd.OutOrStdout(), cmd.ErrOrStderr()
			return simulate.Run(cmd.Context(), options)
		},
	}
	cmd.Flags().StringVar(&options.Scenario, "scenario", "core", "what to play: "+strings.Join(simulate.Scenarios(), ", "))
	cmd.Flags().IntVar(&options.Players, "players", 1000, "how many play")
	return cmd
}
