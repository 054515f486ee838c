package minigame

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/page"
)

// announceDays is how long before its start players are told of a mini-game.
const announceDays = 7

// View is a mini-game as it stands for one player.
type View struct {
	*Game
	Odds []Chance
	// PlaysLeft is negative without a limit.
	Plays, PlaysLeft int64
	// Published is the type's part of the setting.
	Published, Detail input.Raw
}

// Record is one entry of a player's history.
type Record struct {
	ID             id.ID
	At             time.Time
	Action         string
	Price, Rewards []wallet.Amount
	Detail         input.Raw
}

// Reports is the mini-games that have a setting, those that have closed last.
type Reports struct {
	Minigames []MinigameReport `json:"minigames"`
}

// MinigameReport is how one has gone.
type MinigameReport struct { //nolint:revive // Schemas are named without their package.
	Name     string        `json:"name"`
	Type     string        `json:"type"`
	State    string        `json:"state" enum:"planned,open,closed"`
	Plays    int64         `json:"plays"`
	Outcomes []Observation `json:"outcomes"`
}

// Observation is how often an outcome has been drawn, before stock and pity have had their say.
type Observation struct {
	Chance
	Drawn int64 `json:"drawn"`
}

func (g *Game) announced(now time.Time) bool {
	return now.Before(g.EndsAt) && g.StartsAt.Before(now.AddDate(0, 0, announceDays))
}

// List returns the mini-games that are live or about to be.
func (s *Service) List() (games []*Game) {
	all, now := s.frame.Settings.Snapshot(), s.frame.Clock.Now()
	for _, name := range all.Names(Kind) {
		if g := s.find(all, name); g.announced(now) {
			games = append(games, g)
		}
	}
	return games
}

// View shows one that has been announced, and with a target that slash or group.
func (s *Service) View(ctx context.Context, player id.ID, name string, target id.ID) (View, error) {
	if g := s.find(s.frame.Settings.Snapshot(), name); g == nil || g.StartsAt.After(s.frame.Clock.Now().AddDate(0, 0, announceDays)) {
		return View{}, notFound()
	}
	q := db.New(s.frame.DB.Batch)
	rows, err := q.MinigamesGet(ctx, []string{name})
	tables := s.tables(q, rows)
	if err != nil || len(tables) == 0 {
		return View{}, cmp.Or(err, notFound())
	}
	t, turn := tables[0], &Turn{Move: Move{Target: target}, Player: player}
	if _, err := s.seat(ctx, t, []*Turn{turn}); err != nil {
		return View{}, err
	}
	err = t.Rules.Show(ctx, t, turn)
	return View{t.Game, t.Rules.Odds(t), turn.plays, t.playsLeft(turn), encode(t.Rules), turn.detail}, cmp.Or(err, turn.Refusal)
}

// History returns a page of a player's records, newest first.
func (s *Service) History(ctx context.Context, player id.ID, name string, request page.Request) (_ []Record, next string, _ error) {
	before, err := page.Position(request, id.ID{})
	if err != nil || input.CheckName(name) != nil {
		return nil, "", cmp.Or(err, notFound())
	}
	rows, err := db.New(s.frame.DB.Batch).MinigamePlays(ctx, db.MinigamePlaysParams{PlayerID: player, Game: name, Before: before, Most: request.Fetch()})
	if err != nil {
		return nil, "", fmt.Errorf("read plays: %w", err)
	}
	rows, next = page.Cut(rows, request.Limit, func(row db.MinigamePlaysRow) id.ID { return row.ID })
	records := batch.Column(rows, func(row db.MinigamePlaysRow) Record {
		r := Record{ID: row.ID, At: row.PlayedAt, Action: row.Action, Detail: row.Detail}
		err = cmp.Or(err, json.Unmarshal(row.Price, &r.Price), json.Unmarshal(row.Rewards, &r.Rewards))
		return r
	})
	return records, next, err
}

func (s *Service) declareViews() {
	s.Report = action.Declare(s.frame.Actions, action.Spec{
		Name: "minigames.report", Summary: "Show each mini-game's plays, stock and odds", Method: http.MethodGet, Path: "/minigames", Roles: staff.Readers(),
	}, func(ctx context.Context, call *action.Call, _ *struct{}) (Reports, error) {
		q := db.New(call.Tx)
		rows, err := q.MinigamesGet(ctx, s.frame.Settings.Snapshot().Names(Kind))
		return Reports{batch.Column(s.tables(q, rows), func(t *Table) MinigameReport {
			return MinigameReport{t.Name, t.Type, t.row.State, t.row.Plays, batch.Column(t.Rules.Odds(t), func(c Chance) Observation { return Observation{c, t.draws[c.Name]} })}
		})}, err
	})
	s.frame.Tables.Declare(table.Spec{
		Name: "minigames", Summary: "Every mini-game, and what its reconciliation found", Roles: staff.Readers(), From: "minigames", Key: []string{"name"}, Sort: "-startsAt",
		Columns: []table.Column{
			table.Text("name"), table.Text("type"), table.State(planned, open, closed), table.Time("startsAt"), table.Time("endsAt"), table.Integer("plays"), table.Integer("mismatches"),
		},
	})
	s.frame.Tables.Declare(table.Spec{
		Name: "minigame-plays", Summary: "What players have done, paid and won in mini-games", Roles: staff.Readers(), From: "minigame_plays", Sort: "-id",
		Columns: []table.Column{
			table.ID("id").Detail(), table.Player(), table.Text("game"), table.Text("action"), table.JSON("price"), table.JSON("rewards"), table.Time("playedAt"), table.JSON("detail").Detail(),
		},
	})
}
