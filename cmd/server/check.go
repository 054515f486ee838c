package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/guildhall/guildhall/internal/app"
	"github.com/guildhall/guildhall/internal/platform/config"
)

func checkCommand(t *target) *cobra.Command {
	return &cobra.Command{
		Use: "check", Short: "Audit the invariants of every game's database", Args: cobra.NoArgs,
		RunE: t.forEachGame(func(cmd *cobra.Command, process config.Config, chosen config.Game) error {
			return t.open(cmd, process, chosen, func(game *app.Game) error {
				report, err := game.Invariants.Check(cmd.Context(), game.DB.Main)
				if err != nil {
					return err
				}
				fmt.Fprintf(cmd.OutOrStdout(), "%s:\n%s", chosen.Name, report)
				if !report.OK {
					return fmt.Errorf("game %s breaks an invariant", chosen.Name)
				}
				return nil
			})
		}),
	}
}
