package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/guildhall/guildhall/internal/app"
	"github.com/guildhall/guildhall/internal/ops/access"
)

func staffCommand(t *target) *cobra.Command {
	var invitation access.Invitation
	invite := &cobra.Command{
		Use: "invite LOGIN", Short: "Give a person a role, and print a link that signs them in once", Args: cobra.ExactArgs(1),
		RunE: t.withGame(func(cmd *cobra.Command, game *app.Game, args []string) error {
			invitation.Login = args[0]
			link, err := game.Access.Invite.Run(cmd.Context(), operator(), invitation)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), link.URL)
			}
			return err
		}),
	}
	invite.Flags().StringVar((*string)(&invitation.Role), "role", "", "viewer, support, liveops, release, finance or admin")
	invite.Flags().StringVar(&invitation.Reason, "reason", "", "why, for the audit trail")
	cobra.CheckErr(invite.MarkFlagRequired("role"))
	return group("staff", "Let people into the console", invite)
}
