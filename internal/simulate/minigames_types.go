package simulate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/game/minigame"
	"github.com/guildhall/guildhall/internal/game/minigame/kinds"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/http/gameapi"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// spin plays until the pity has had to step in at the latest.
func (f *fair) spin(ctx context.Context) error {
	game := f.games["wheel"]
	var jackpots atomic.Int64
	err := each(ctx, f.run, "lottery", f.visitors, func(ctx context.Context, v *visitor) error {
		for range game.Lottery.Pity.Plays {
			drawn, err := v.move(ctx, "wheel", minigame.Move{}, game.Price)
			if prize := drawn.detail("prize").String(); err != nil || prize == game.Lottery.Pity.Prize {
				return err
			} else if prize == game.Lottery.Prizes[0].Name {
				jackpots.Add(1)
			}
		}
		return errors.New("the pity's prize did not come")
	})
	return cmp.Or(err, expect("whether the jackpots kept to their stock", jackpots.Load() <= *game.Lottery.Prizes[0].Stock, true))
}

func (f *fair) grab(ctx context.Context) error {
	var packets, total atomic.Int64
	err := each(ctx, f.run, "envelope", f.visitors, func(ctx context.Context, v *visitor) error {
		first, err := v.move(ctx, "new-year", minigame.Move{}, nil)
		if err != nil || !first.Won {
			return err
		}
		packets.Add(1)
		total.Add(first.Rewards[0].Amount)
		second, err := v.move(ctx, "new-year", minigame.Move{}, nil)
		return cmp.Or(err, expect("the second try", second.Rewards, first.Rewards))
	})
	envelope := f.games["new-year"].RedEnvelope
	return cmp.Or(err, expect("the packets and their sum", []int64{packets.Load(), total.Load()}, []int64{envelope.Packets, envelope.Total}))
}

func (f *fair) collect(ctx context.Context) error {
	game := f.games["seasons"]
	return each(ctx, f.run, "cards", f.visitors, func(ctx context.Context, v *visitor) error {
		for held := map[string]bool{}; len(held) < len(game.CollectCards.Cards); {
			drawn, err := v.move(ctx, "seasons", minigame.Move{}, game.Price)
			held[drawn.detail("card").String()] = true
			if err := cmp.Or(err, expect("whether the set is paid", drawn.Won, len(held) == len(game.CollectCards.Cards))); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *fair) quiz(ctx context.Context) error {
	quiz := f.games["riddles"].Quiz
	bank, err := readSetting[kinds.QuizBank](ctx, f.run, "quiz-bank/"+quiz.Bank)
	if err != nil {
		return err
	}
	return each(ctx, f.run, "quiz", f.visitors, func(ctx context.Context, v *visitor) error {
		paper, err := v.move(ctx, "riddles", minigame.Move{}, nil)
		if err != nil {
			return err
		}
		var answers []int
		for _, asked := range paper.detail("questions").Array() {
			answers = append(answers, slices.IndexFunc(asked.Get("options").Array(), func(option gjson.Result) bool {
				return slices.ContainsFunc(bank.Questions, func(q kinds.Question) bool {
					return q.Text == asked.Get("text").String() && q.Answer == option.String()
				})
			}))
		}
		encoded, _ := json.Marshal(answers)
		marked, err := v.move(ctx, "riddles", minigame.Move{Action: "answer", Input: encoded}, nil)
		return cmp.Or(err, expect("the prize", marked.Rewards, quiz.Prizes[len(quiz.Prizes)-1].Rewards))
	})
}

func (f *fair) farm(ctx context.Context) error {
	farm := f.games["orchard"].Farm
	for progress := int64(0); progress < farm.Stages[len(farm.Stages)-1].Progress; progress += farm.Gain {
		err := together(ctx, "water", f.visitors, func(ctx context.Context, v *visitor) error {
			_, err := v.move(ctx, "orchard", minigame.Move{}, nil)
			return err
		})
		now, clockErr := get[gameapi.Time](ctx, f.guest, "/time")
		if err := cmp.Or(err, clockErr); err != nil {
			return err
		} else if err := f.advanceTo(ctx, now.Now.Add(time.Duration(farm.Cooldown))); err != nil {
			return err
		}
	}
	return each(ctx, f.run, "farm", f.visitors, func(ctx context.Context, v *visitor) error {
		picked, err := v.move(ctx, "orchard", minigame.Move{Action: "harvest"}, nil)
		return cmp.Or(err, expect("the harvest", picked.Rewards, farm.Rewards))
	})
}

// haggle has the first of each party start a slash, and the others cut it.
func (f *fair) haggle(ctx context.Context) error {
	slash := f.games["haggle"].PriceSlash
	return each(ctx, f.run, "slash", slices.Collect(slices.Chunk(f.visitors, int(slash.Cuts)+1)), func(ctx context.Context, party []*visitor) error {
		last, err := party[0].move(ctx, "haggle", minigame.Move{}, nil)
		for i := 1; err == nil && i < len(party); i++ {
			last, err = party[i].move(ctx, "haggle", minigame.Move{Action: "cut", Target: last.target()}, nil)
		}
		price := last.detail("price").Int()
		if err := cmp.Or(err, expect("whether the price is the floor", price == slash.Floor, len(party) > int(slash.Cuts))); err != nil {
			return err
		}
		bought, err := party[0].move(ctx, "haggle", minigame.Move{Action: "buy"}, []wallet.Amount{{Resource: slash.Resource, Amount: price}})
		return cmp.Or(err, expect("the goods", bought.Rewards, slash.Rewards))
	})
}

// travel fills as many groups as it can, and then has one player wait in vain.
func (f *fair) travel(ctx context.Context) error {
	terms := f.games["caravan"].GroupBuy
	join := func(ctx context.Context, party []*visitor) (err error) {
		var last outcome
		for i := 0; err == nil && i < len(party); i++ {
			last, err = party[i].move(ctx, "caravan", minigame.Move{Target: last.target()}, terms.Price)
		}
		for i, v := range party {
			if len(party) < terms.Size {
				v.book(nil, terms.Price)
			} else if i < len(party)-1 { // The last has seen the goods.
				v.book(nil, terms.Rewards)
			}
		}
		return err
	}
	if err := each(ctx, f.run, "group buy", slices.Collect(slices.Chunk(f.visitors, terms.Size)), join); err != nil {
		return err
	}
	return join(ctx, f.visitors[:1])
}

func (o outcome) target() (target id.ID) {
	_ = target.UnmarshalText([]byte(o.detail("id").String())) // Before a first move there is none.
	return target
}
