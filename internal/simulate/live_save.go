package simulate

import (
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/http/gameapi"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// progress is the save of the demo game's client.
type progress struct {
	Hero struct {
		Level      int      `json:"level"`
		Experience int      `json:"experience"`
		Lineup     []string `json:"lineup"`
	} `json:"hero"`
	Gold struct {
		Now    int `json:"now"`
		Earned int `json:"earned"`
		Spent  int `json:"spent"`
	} `json:"gold"`
	Bag struct {
		Potion int64 `json:"potion"`
	} `json:"bag"`
	VIP struct {
		Until int64 `json:"until,omitzero"`
	} `json:"vip"`
	Stage         int `json:"stage"`
	MinutesPlayed int `json:"minutesPlayed"`
}

func (p *progress) play(minutes, experienceEach int) {
	p.MinutesPlayed += minutes
	p.Hero.Experience += minutes * experienceEach
	p.Hero.Level, p.Stage = 1+p.Hero.Experience/600, 1+p.MinutesPlayed/6
	p.Gold.Earned, p.Gold.Spent = 12*p.MinutesPlayed, 50*(p.Stage-1)
	p.Gold.Now = p.Gold.Earned - p.Gold.Spent
}

func (p *livePlayer) save(ctx context.Context, now time.Time) error {
	waiting, err := get[gameapi.Deliveries](ctx, p.client, "/deliveries")
	if err != nil {
		return err
	}
	at := gameapi.SaveCondition{Timestamp: now.UnixMilli()}
	p.progress.Bag.Potion = max(p.progress.Bag.Potion-p.dice.Int64N(2), 0)
	for _, delivery := range waiting.Deliveries {
		p.progress.Bag.Potion += delivery.Amount
		at.Deliveries = append(at.Deliveries, delivery.ID)
	}
	if p.vip {
		p.progress.VIP.Until = now.AddDate(1, 0, 0).Unix()
	}
	if p.cheats {
		p.progress.Gold.Now = 9_999_999
	}
	value, err := json.Marshal(p.progress)
	if err != nil {
		return err
	}
	_, err = send[none](ctx, p.client, http.MethodPut, "/saves", gameapi.SaveWrites{Entries: []gameapi.SaveWrite{
		{Key: "progress", Value: input.Measured{Raw: value}, SaveCondition: at},
	}})
	return err
}

// checkProfiles expects each profile to reach its player's last save, and a fraud case for the cheats alone.
func (g *liveGame) checkProfiles(ctx context.Context) error {
	return together(ctx, "profiles", g.players, func(ctx context.Context, p *livePlayer) error {
		err := await("a profile did not follow its save"+needsWorker, func() (bool, error) {
			found, err := get[rows[struct {
				Fields struct {
					GoldEarned int `json:"goldEarned"`
				} `json:"fields"`
			}]](ctx, g.operator, "/tables/profiles?filter=playerId:eq:"+p.id.String())
			return len(found.Rows) == 1 && found.Rows[0].Fields.GoldEarned == p.progress.Gold.Earned, err
		})
		if err != nil {
			return err
		}
		cases, err := get[rows[none]](ctx, g.operator, "/tables/fraud-cases?filter=rule:eq:gold-adds-up&filter=playerId:eq:"+p.id.String())
		if err != nil {
			return err
		}
		return expect("whether a player has a fraud case", len(cases.Rows) > 0, p.cheats)
	})
}
