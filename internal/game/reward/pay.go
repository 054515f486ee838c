package reward

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/feed"
	"github.com/guildhall/guildhall/internal/game/inbox"
	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const (
	sourcePrefix = "reward:"
	// restSuffix ends the source of what was withheld at first.
	restSuffix   = ":rest"
	causeDeleted = "the account was deleted"
)

// payment is a part of a grant on its way to the player.
type payment struct {
	*standing
	player, event id.ID
	rule, title   string
	byInbox       bool
	// amounts is paid now, of all that is still unpaid.
	amounts, unpaid []wallet.Amount
	suffix          string
}

// origin is the data of an inbox item of the kind reward.
type origin struct {
	Rule string `json:"rule"`
}

// news is the notification of a grant, or of its release.
type news struct {
	Type     string          `json:"type"`
	Rule     string          `json:"rule"`
	Rewards  []wallet.Amount `json:"rewards"`
	Withheld []wallet.Amount `json:"withheld,omitzero"`
	ByInbox  bool            `json:"byInbox,omitzero"`
}

// source goes on from sourcePrefix.
func (p payment) source() string { return p.event.String() + ":" + p.rule + p.suffix }

// pay returns the standings that it has changed, which are those of the payments that it could not make.
func (s *Service) pay(ctx context.Context, tx *pg.Tx, payments []payment) (refused []*standing, err error) {
	refusals, err := s.post(ctx, tx, payments)
	if err != nil {
		return nil, err
	}
	var (
		moves     []wallet.Move
		positions []int
	)
	for i, p := range payments {
		if !p.byInbox && len(p.amounts) > 0 {
			moves, positions = append(moves, wallet.Move{Player: p.player, Source: sourcePrefix + p.source(), Reason: p.rule, Grant: p.amounts}), append(positions, i)
		}
	}
	results, err := s.wallets.Apply(ctx, tx, moves)
	if err != nil {
		return nil, err
	}
	for n, i := range positions {
		refusals[i] = results[n].Err
	}
	var notices []feed.Notice[news]
	for i, p := range payments {
		if refusals[i] != nil {
			s.refuse(p, refusals[i])
			refused, p.amounts = append(refused, p.standing), nil
		}
		if s.frame.Feed.Wants(p.player) {
			told := news{"reward.granted", p.rule, p.amounts, p.withheld, p.byInbox}
			if p.state == released {
				told.Type, told.Withheld = "reward.released", nil
			}
			notices = append(notices, feed.Notice[news]{Player: p.player, Body: told})
		}
	}
	tx.OnCommit(func() { feed.Send(s.frame.Feed, notices) })
	return refused, nil
}

// refuse keeps what a wallet could not take, unless its player is gone.
func (s *Service) refuse(p payment, refusal error) {
	if p.hold(cmp.Or(s.wallets.Paused(p.unpaid), refusal.Error()), p.unpaid, s.frame.Clock.Now()); fault.Is(refusal, "player_not_found") {
		*p.standing = standing{serial: p.serial, state: revoked, cause: causeDeleted, withheld: p.unpaid}
	}
}

// post sends the payments that go through the inbox, and returns a refusal or nil for every payment.
func (s *Service) post(ctx context.Context, tx *pg.Tx, payments []payment) (refusals []error, _ error) {
	refusals = make([]error, len(payments))
	if !slices.ContainsFunc(payments, func(p payment) bool { return p.byInbox }) {
		return refusals, nil
	}
	// All of them, so that the wallets of the rest are locked in the usual order.
	present, err := db.New(tx).PlayersLock(ctx, batch.Column(payments, func(p payment) id.ID { return p.player }))
	if err != nil {
		return nil, fmt.Errorf("lock players: %w", err)
	}
	byTitle := map[string][]inbox.Recipient[origin]{}
	for i, p := range payments {
		if _, exists := slices.BinarySearchFunc(present, p.player, id.Compare); !exists {
			refusals[i] = player.NotFound(p.player)
		} else if p.byInbox && len(p.amounts) > 0 {
			byTitle[p.title] = append(byTitle[p.title], inbox.Recipient[origin]{Player: p.player, Rewards: p.amounts, Data: origin{p.rule}, Suffix: p.source()})
		}
	}
	for title, recipients := range byTitle {
		if _, err := inbox.Send(ctx, s.inboxes, tx, inbox.Notice{Kind: "reward", Source: sourcePrefix, Title: title}, recipients); err != nil {
			return nil, err
		}
	}
	return refusals, nil
}
