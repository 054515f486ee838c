package simulate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/game/minigame"
	"github.com/guildhall/guildhall/internal/game/minigame/kinds"
	"github.com/guildhall/guildhall/internal/game/offer"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/http/gameapi"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/terminal/remote"
)

// fair is one play of the scenario minigames. It runs copies of the demo's settings, so that they can reach their end.
type fair struct {
	*run
	suffix   string
	start    time.Time
	games    map[string]kinds.Minigame
	visitors []*visitor
}

type setting[Value any] struct {
	Value   Value `json:"value"`
	Version int   `json:"version,omitzero"`
}

func readSetting[Value any](ctx context.Context, r *run, path string) (Value, error) {
	stored, err := get[setting[Value]](ctx, r.operator, "/config/"+path)
	if err != nil {
		err = fmt.Errorf("read the demo game's %s, which `guildhall config apply examples/demo` creates: %w", path, err)
	}
	return stored.Value, err
}

func writeSetting[Value any](ctx context.Context, r *run, path string, value Value) error {
	_, err := send[none](ctx, r.operator.withKey(rand.Text()), http.MethodPut, "/config/"+path, setting[Value]{Value: value})
	return err
}

func deleteSetting(ctx context.Context, r *run, path string) error {
	_, err := exchange[none](ctx, r.operator.withKey(rand.Text()), http.MethodDelete, "/config/"+path, nil)
	return err
}

// playMinigames has new players play every type to its end, and race for a flash sale.
func playMinigames(ctx context.Context, r *run) (err error) {
	f := &fair{run: r, suffix: "-" + strings.ToLower(rand.Text()[:6]), games: map[string]kinds.Minigame{}}
	restore, err := f.liftGuard(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, restore()) }()
	for _, step := range []func(context.Context) error{f.open, f.spin, f.grab, f.collect, f.quiz, f.farm, f.haggle, f.rush, f.travel, f.close} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return r.checkInvariants(ctx)
}

// liftGuard is needed since all the players share one address, and none of them rests.
func (f *fair) liftGuard(ctx context.Context) (restore func() error, _ error) {
	const path = "minigame-guard/default"
	former, err := get[setting[jsontext.Value]](ctx, f.operator, "/config/"+path)
	restore = func() error { return writeSetting(context.WithoutCancel(ctx), f.run, path, former.Value) }
	if err != nil {
		return nil, err
	} else if former.Version == 0 { // It is the default.
		restore = func() error { return deleteSetting(context.WithoutCancel(ctx), f.run, path) }
	}
	return restore, writeSetting(ctx, f.run, path, minigame.Guard{PerPlayer: 1e6, PerAddress: 1e6, Per: clock.Duration(time.Second)})
}

func (f *fair) open(ctx context.Context) error {
	now, err := get[gameapi.Time](ctx, f.guest, "/time")
	if err != nil {
		return err
	}
	f.start = now.Now.Add(time.Minute)
	for _, name := range []string{"wheel", "new-year", "seasons", "riddles", "orchard", "haggle", "caravan"} {
		game, err := readSetting[kinds.Minigame](ctx, f.run, "minigame/"+name)
		if err != nil {
			return err
		}
		if game.StartsAt, game.EndsAt = f.start, f.start.Add(72*time.Hour); game.RedEnvelope != nil {
			game.RedEnvelope.Packets = min(int64(f.Players+1)/2, game.RedEnvelope.Total)
		}
		if err := writeSetting(ctx, f.run, "minigame/"+name+f.suffix, game); err != nil {
			return err
		}
		f.games[name] = game
	}
	for range f.Players {
		f.visitors = append(f.visitors, &visitor{client: f.guest, suffix: f.suffix, owns: wallet.Balances{}})
	}
	if err := each(ctx, f.run, "arrive", f.visitors, func(ctx context.Context, v *visitor) error { return v.arrive(ctx, f.operator) }); err != nil {
		return err
	}
	if err := f.advanceTo(ctx, f.start); err != nil {
		return err
	}
	return await("the game API does not know the mini-games", func() (bool, error) {
		_, err := get[none](ctx, f.visitors[0].client, "/minigames/caravan"+f.suffix)
		return err == nil, ignore(err, "minigame_not_found")
	})
}

// rush has everyone try for the flash sale.
func (f *fair) rush(ctx context.Context) error {
	sale, err := readSetting[offer.Offer](ctx, f.run, "offer/flash-pass")
	if err := cmp.Or(err, writeSetting(ctx, f.run, "offer/flash-pass"+f.suffix, sale)); err != nil {
		return err
	}
	var sold atomic.Int64
	err = each(ctx, f.run, "flash sale", f.visitors, func(ctx context.Context, v *visitor) error {
		return await("the game API does not know the offer", func() (bool, error) {
			receipt, err := exchange[gameapi.OfferReceipt](ctx, v.withKey("flash"), http.MethodPost, "/offers/flash-pass"+f.suffix+"/buy", nil)
			if err == nil {
				sold.Add(1)
				v.book(sale.Price, receipt.Rewards)
			}
			return !refused(err, "offer_not_found"), ignore(err, "sold_out", "offer_not_found")
		})
	})
	return cmp.Or(err, expect("the number of sales", sold.Load(), min(*cmp.Or(sale.Stock, new(int64(f.Players))), int64(f.Players))))
}

// close ends the mini-games, and compares every wallet with its owner's own account.
func (f *fair) close(ctx context.Context) error {
	if err := f.advanceTo(ctx, f.games["wheel"].EndsAt); err != nil {
		return err
	}
	if err := await("the mini-games did not close"+needsWorker, func() (bool, error) {
		reports, err := get[minigame.Reports](ctx, f.operator, "/minigames")
		return !slices.ContainsFunc(reports.Minigames, func(r minigame.MinigameReport) bool {
			return strings.HasSuffix(r.Name, f.suffix) && r.State != "closed"
		}), err
	}); err != nil {
		return err
	}
	if err := each(ctx, f.run, "wallets", f.visitors, func(ctx context.Context, v *visitor) error { return v.audit(ctx) }); err != nil {
		return err
	}
	return deleteSetting(ctx, f.run, "offer/flash-pass"+f.suffix)
}

func refused(err error, codes ...string) bool {
	problem, is := errors.AsType[*remote.Problem](err)
	return is && slices.Contains(codes, problem.Code)
}

func ignore(err error, codes ...string) error {
	if refused(err, codes...) {
		return nil
	}
	return err
}
