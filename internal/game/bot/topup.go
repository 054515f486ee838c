package bot

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const maxListBytes = 16 << 20

// Shortfall asks for bots, whose names are the upload.
type Shortfall struct {
	Total int `json:"total" minimum:"1" maximum:"20000" doc:"How many bots there should be in all."`
	action.Why
}

// Stock is the bots after a top-up.
type Stock struct {
	Bots    int `json:"bots" doc:"Fewer than were asked for if the list had too few new names."`
	Created int `json:"created"`
}

func (s *Service) declareTopUp() {
	s.TopUp = action.Declare(s.frame.Actions, action.Spec{
		Name: "bots.top-up", Summary: "Create bots from a list of names, as text, CSV or XLSX", Method: http.MethodPost, Path: "/bots",
		Roles: []staff.Role{staff.LiveOps}, MaxUpload: maxListBytes, Timeout: 2 * time.Minute, On: "bots", Reveals: true,
	}, s.topUp)
}

func (s *Service) topUp(ctx context.Context, call *action.Call, in *Shortfall) (Stock, error) {
	names, err := readNames(call.Upload, s.players.CheckNickname)
	if err != nil {
		return Stock{}, fault.Under("file", err)
	}
	q := db.New(call.Tx)
	if err := q.BotsLock(ctx); err != nil {
		return Stock{}, fmt.Errorf("wait for another top-up: %w", err)
	}
	pool, err := Read(ctx, q)
	if err != nil {
		return Stock{}, err
	}
	known, err := q.BotNamesUsed(ctx, batch.Column(names, strings.ToLower))
	if err != nil {
		return Stock{}, fmt.Errorf("read the names that were used: %w", err)
	}
	used := map[string]bool{}
	for _, key := range known {
		used[key] = true
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		key := strings.ToLower(name)
		twice := used[key]
		used[key] = true
		return twice
	})
	names = names[:min(len(names), max(in.Total-len(pool.all), 0))]
	stock := Stock{len(pool.all) + len(names), len(names)}
	call.Changed("bots", len(pool.all), stock)
	call.Tx.OnCommit(s.pool.Clear)
	return stock, s.create(ctx, q, names, call.Now)
}

// create spreads the ids over the game's life, since an id tells when its player joined.
func (s *Service) create(ctx context.Context, q *db.Queries, names []string, now time.Time) error {
	newest := id.New().Time()
	age := 24 * time.Hour
	if oldest, err := q.OldestPlayer(ctx); err == nil && oldest.Time().Before(newest) {
		age = newest.Sub(oldest.Time())
	} else if err != nil && !pg.NoRows(err) {
		return fmt.Errorf("find the first player: %w", err)
	}
	rules, rows := s.rules.Only(), db.BotsInsertParams{Names: names, Keys: batch.Column(names, strings.ToLower), Now: now}
	for range names {
		ago, fields := rand.N(age), fmt.Appendf(nil, `{"level":%d`, 1+rand.N((rules.MaxLevel+1)/2))
		if rand.N(100) < rules.VIPPercent {
			fields = fmt.Appendf(fields, `,"vipExpiresAt":%q`, now.AddDate(10, 0, 0).Add(-ago).Format(time.RFC3339))
		}
		rows.IDs, rows.Times, rows.Fields = append(rows.IDs, id.NewAt(newest.Add(-ago))), append(rows.Times, now.Add(-ago)), append(rows.Fields, append(fields, '}'))
	}
	if err := q.BotsInsert(ctx, rows); err != nil {
		return fmt.Errorf("create bots: %w", err)
	}
	return nil
}
