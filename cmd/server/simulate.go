package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/guildhall/guildhall/internal/simulate"
)

func simulateCommand(t *target) *cobra.Command {
	var options simulate.Options
	cmd := &cobra.Command{
		Use: "simulate", Short: "Play the demo game against a running server, and check the results", Args: cobra.NoArgs,
		Long: "Plays the demo game against a running server, and checks the results.\n" +
			"It moves the game's clock forward for good, so the server must allow rehearsal and the token must be an admin's.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			// With a token of one's own, a folder that happens to be here must not redirect the run.
			c, err := t.addresses(t.usesFolder() && (t.dir != "" || t.env.Get("TOKEN") == ""))
			if err != nil {
				return err
			}
			token, err := t.token()
			if err != nil {
				return err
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
