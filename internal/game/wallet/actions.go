package wallet

import (
	"cmp"
	"context"
	"net/http"

	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
)

type holdings struct {
	Balances Balances `json:"balances"`
}

type grant struct {
	player.Ref
	Rewards []Amount `json:"rewards" minItems:"1" maxItems:"100"`
	action.Why
}

type correction struct {
	player.Ref
	Resource string `json:"resource" maxLength:"64" format:"resource"`
	Change   int64  `json:"change" minimum:"-9000000000000000000" doc:"Added to the balance; negative to take away. It works on a paused resource too."`
	action.Why
}

// booking is what the audit trail keeps of a move.
type booking struct {
	Balances Balances `json:"balances"`
	Source   string   `json:"source"`
	Changes  []Amount `json:"changes"`
}

// Payouts describes rewards for some players to the check on an operator's cap.
func Payouts(rewards []Amount, players int64) []action.Payout {
	return batch.Column(rewards, func(reward Amount) action.Payout {
		return action.Payout{Resource: reward.Resource, Each: reward.Amount, Players: players}
	})
}

// Promises is Payouts for a setting that pays on some terms: at most so often, or for nil any number of times.
func Promises(rewards []Amount, most *int64, terms string) []action.Payout {
	payouts := Payouts(rewards, *cmp.Or(most, new(int64(action.Everyone))))
	for i := range payouts {
		payouts[i].Terms = terms
	}
	return payouts
}

func (s *Service) declareOperations() {
	s.frame.Tables.Declare(table.Spec{
		Name: "balances", Summary: "What the server holds for each player", Prominence: 2, Roles: staff.Readers(),
		From: "balances", Key: []string{table.PlayerColumn, "resource"}, Sort: table.PlayerColumn,
		Columns: []table.Column{table.Player(), table.Text("resource"), table.Integer("amount")},
	})
	s.frame.Tables.Declare(table.Spec{
		Name: "ledger", Summary: "Every change to every balance", Section: table.Players, Roles: staff.Readers(), From: "ledger", Sort: "-createdAt",
		Columns: []table.Column{
			table.Serial("id").Sorted().Detail(), table.Time("createdAt"), table.Player(), table.Text("resource"), table.Integer("amount"), table.Integer("balance"),
			table.Text("reason"), table.Text("source"),
		},
	})
	s.frame.Tables.Declare(table.Spec{
		Name: "deliveries", Summary: "Goods that the client holds, on their way into its save", Roles: staff.Readers(), From: "deliveries", Sort: "-createdAt",
		Columns: []table.Column{
			table.ID("id").Detail(), table.Time("createdAt"), table.Player(), table.Text("resource"), table.Integer("amount"),
			table.State("waiting", "delivered").SQL("CASE WHEN acknowledged_at IS NULL THEN 'waiting' ELSE 'delivered' END"),
			table.Text("source"), table.Time("acknowledgedAt").Detail(), table.Text("saveKey").Detail(), table.Integer("saveVersion").Detail(),
		},
	})
	action.Declare(s.frame.Actions, action.Spec{
		Name: "wallet.get", Summary: "Read a player's balances", Method: http.MethodGet, Path: "/players/{id}/wallet", Roles: staff.Readers(),
	}, func(ctx context.Context, _ *action.Call, in *player.Ref) (holdings, error) {
		if _, err := s.players.Get(ctx, in.ID); err != nil {
			return holdings{}, err
		}
		balances, err := s.Balances(ctx, in.ID)
		return holdings{balances}, err
	})
	payers := []staff.Role{staff.LiveOps, staff.Finance}
	action.Declare(s.frame.Actions, action.Spec{
		Name: "wallet.grant", Summary: "Grant resources to a player", Method: http.MethodPost, Path: "/players/{id}/wallet/grant",
		Roles: payers, Keyed: true, On: "players",
	}, s.grant)
	action.Declare(s.frame.Actions, action.Spec{
		Name: "wallet.correct", Summary: "Correct a player's balance", Method: http.MethodPost, Path: "/players/{id}/wallet/correct",
		Roles: payers, Keyed: true, On: "players",
	}, s.correct)
}

func (s *Service) grant(ctx context.Context, call *action.Call, in *grant) (holdings, error) {
	if err := s.Check(in.Rewards, s.frame.Settings.Snapshot()); err != nil {
		return holdings{}, fault.Under("rewards", err)
	}
	return s.book(ctx, call, Move{Player: in.ID, Source: "grant:" + id.New().String(), Grant: in.Rewards})
}

func (s *Service) correct(ctx context.Context, call *action.Call, in *correction) (holdings, error) {
	move := Move{Player: in.ID, Source: "correction:" + id.New().String(), despitePause: true}
	switch {
	case s.resources.Get(in.Resource) == nil:
		return holdings{}, unknownResource(in.Resource).At("resource")
	case in.Change > 0:
		move.Grant = []Amount{{in.Resource, in.Change}}
	case in.Change < 0:
		move.Charge = []Amount{{in.Resource, -in.Change}}
	default:
		return holdings{}, fault.Field("change", "cannot be 0")
	}
	return s.book(ctx, call, move)
}

// book makes an operator's move. Their reason stays in the audit trail, since players can read their ledger.
func (s *Service) book(ctx context.Context, call *action.Call, move Move) (holdings, error) {
	// First, so that nobody is asked to approve a gift to a player who does not exist.
	if _, err := s.players.Get(ctx, move.Player); err != nil {
		return holdings{}, err
	}
	if err := call.Pays(ctx, Payouts(move.Grant, 1)); err != nil {
		return holdings{}, err
	}
	results, err := s.Apply(ctx, call.Tx, []Move{move})
	if err != nil {
		return holdings{}, err
	}
	before, after := Balances{}, results[0].Value
	for _, change := range move.changes() {
		if balance, held := after[change.Resource]; held {
			before[change.Resource] = balance - change.Amount
		}
	}
	call.Changed(player.Target(move.Player), holdings{before}, booking{after, move.Source, move.changes()})
	return holdings{after}, results[0].Err
}
