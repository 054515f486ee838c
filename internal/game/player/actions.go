package player

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
)

const (
	mostFound    = 50
	mostPackages = 1000

	active, deleting = "active", "deleting"
)

// Ref names a player in an action's input.
type Ref struct {
	ID id.ID `json:"id"`
}

// Account is a player as operators see it.
type Account struct {
	ID        id.ID      `json:"id"`
	Nickname  string     `json:"nickname"`
	CreatedAt time.Time  `json:"createdAt"`
	DeleteAt  *time.Time `json:"deleteAt,omitzero" doc:"When it will be deleted, if that has been asked for."`
}

// Search asks for players. It is a body, not a URL, because a device id is a password.
type Search struct {
	Query string `json:"query" minLength:"1" maxLength:"512" doc:"A player's id, a device id, or the start of a nickname in any letter case."`
}

// Found answers a Search.
type Found struct {
	Players []Account `json:"players" doc:"The first 50."`
}

// Deed is the input of an action that needs only a player and a reason.
type Deed struct {
	Ref
	action.Why
}

// Target names a player in the audit trail.
func Target(player id.ID) string { return "player/" + player.String() }

func (s *Service) declareOperations() {
	s.frame.Tables.Declare(table.Spec{
		Name: "players", Summary: "Every account", Section: table.Players, Prominence: 3, Roles: staff.Readers(), From: "players", Sort: "-createdAt",
		Columns: []table.Column{
			table.Text("nickname").Caseless().Sorted(), table.ID("id").As(table.AsPlayer).Sorted(),
			table.Text("country"), table.Text("platform"), table.Text("build"), table.Time("createdAt"),
			table.State(active, deleting).SQL("CASE WHEN delete_at IS NULL THEN 'active' ELSE 'deleting' END").Detail(), table.Time("deleteAt").Detail(),
			table.Bool("bot").Detail(),
		},
	})
	s.frame.Tables.Declare(table.Spec{
		Name: "devices", Summary: "The devices that players sign in from; their ids are kept only as hashes", Roles: []staff.Role{staff.Support},
		From: "devices", Key: []string{table.PlayerColumn, "device"}, Sort: table.PlayerColumn,
		Columns: []table.Column{
			table.Player(), table.Text("device").SQL("encode(substring(hash for 4), 'hex')"), table.Text("package"),
			table.Text("joinedBy").SQL("via"), table.ID("formerPlayer").SQL("home_id").As(table.AsPlayer).Detail(),
			table.Text("platform"), table.Text("build"), table.Text("language"), table.Text("country").Detail(), table.Text("address"),
		},
	})
	s.frame.Tables.Declare(table.Spec{
		Name: "invitations", Summary: "Who invited each player", Roles: staff.Readers(), From: "invitations", Key: []string{table.PlayerColumn}, Sort: "-" + table.PlayerColumn,
		Columns: []table.Column{table.Player(), table.ID("inviter").SQL("inviter_id").As(table.AsPlayer), table.Time("createdAt")},
	})
	action.Declare(s.frame.Actions, action.Spec{
		Name: "players.get", Summary: "Read a player's profile", Method: http.MethodGet, Path: "/players/{id}", Roles: staff.Readers(),
	}, func(ctx context.Context, _ *action.Call, in *Ref) (Account, error) {
		profile, err := s.Get(ctx, in.ID)
		return Account(profile), err
	})
	s.Search = action.Declare(s.frame.Actions, action.Spec{
		Name: "players.search", Summary: "Find a player by id, device or nickname", Method: http.MethodPost, Path: "/player-search",
		Roles: staff.Readers(), Preview: true,
	}, s.search)
	action.Declare(s.frame.Actions, action.Spec{
		Name: "players.sign-out", Summary: "End all of a player's sessions", Method: http.MethodPost, Path: "/players/{id}/sign-out",
		Roles: []staff.Role{staff.Support}, On: "players",
	}, func(ctx context.Context, call *action.Call, in *Deed) (struct{}, error) {
		call.Changed(Target(in.ID), nil, nil)
		_, err := s.SignOut(ctx, call.Tx, in.ID, ByOperator)
		return struct{}{}, err
	})
}

// search stops at an id or a device, so that nobody is found by taking another's id as a nickname.
func (s *Service) search(ctx context.Context, call *action.Call, in *Search) (Found, error) {
	q, query := db.New(call.Tx), strings.TrimSpace(in.Query)
	if player, notID := id.Parse(query); notID == nil {
		rows, err := q.PlayersGet(ctx, []id.ID{player})
		if err != nil || len(rows) > 0 {
			return Found{batch.Column(rows, func(row db.PlayersGetRow) Account { return Account(row) })}, err
		}
	}
	packages, err := q.Packages(ctx, mostPackages)
	if err != nil {
		return Found{}, fmt.Errorf("read the packages: %w", err)
	}
	packages = batch.Distinct(slices.Concat(s.rules.Only().Packages, packages))
	owners, err := q.DeviceOwners(ctx, batch.Column(packages, func(bundle string) []byte { return s.hash(query, bundle) }))
	if err != nil || len(owners) > 0 || query == "" {
		return Found{batch.Column(owners, func(row db.DeviceOwnersRow) Account {
			return Account{row.ID, row.Nickname, row.CreatedAt, row.DeleteAt}
		})}, err
	}
	rows, err := q.PlayersByNickname(ctx, db.PlayersByNicknameParams{Prefix: query, LastCharacter: string(utf8.MaxRune), Most: mostFound})
	return Found{batch.Column(rows, func(row db.PlayersByNicknameRow) Account { return Account(row) })}, err
}
