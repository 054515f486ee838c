package ban

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/notify"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/provider"
)

// Ban is a ban in force, as its player may see it.
type Ban struct {
	ID id.ID `json:"id"`
	Sentence
	CreatedAt time.Time `json:"createdAt"`
	Appeal    string    `json:"appeal,omitzero"`
	Answer    string    `json:"answer,omitzero"`
}

// Of returns the bans that a player is under.
func (s *Service) Of(ctx context.Context, player id.ID) ([]Ban, error) {
	return inForce(ctx, db.New(s.frame.DB.Main), player, s.frame.Clock.Now())
}

func inForce(ctx context.Context, q *db.Queries, player id.ID, now time.Time) ([]Ban, error) {
	rows, err := q.BansInForce(ctx, db.BansInForceParams{PlayerID: player, Now: now})
	return batch.Column(rows, func(row db.Ban) Ban {
		return Ban{row.ID, Sentence{Level(row.Level), row.Reason, row.EndsAt}, row.CreatedAt, row.Appeal, row.Answer}
	}), err
}

// Appeal puts the player's words on each of their bans that has no answer yet, in place of any earlier ones.
func (s *Service) Appeal(ctx context.Context, player id.ID, text string) error {
	if text = strings.TrimSpace(text); text == "" {
		return fault.Field("text", "cannot be empty")
	}
	return s.frame.DB.Main.InTx(ctx, func(tx *pg.Tx) error {
		bans, err := db.New(tx).BansAppeal(ctx, db.BansAppealParams{PlayerID: player, Appeal: text, Now: s.frame.Clock.Now()})
		if err != nil {
			return fmt.Errorf("store an appeal: %w", err)
		}
		if len(bans) == 0 {
			return fault.New(fault.Conflict, "nothing_to_appeal", "this account is under no ban whose appeal is still open")
		}
		card, newest := provider.Card{Level: provider.Info, Title: "A player appeals", Text: text}, bans[0].ID
		for _, ban := range bans {
			if card.Fields = append(card.Fields, provider.Field{Name: ban.Level, Value: ban.Reason}); id.Compare(ban.ID, newest) > 0 {
				newest = ban.ID
			}
		}
		return s.frame.Channels.Send(ctx, tx, notify.Message{Key: "appeal:" + newest.String(), Page: "/players/" + player.String(), Player: player, Card: card})
	})
}
