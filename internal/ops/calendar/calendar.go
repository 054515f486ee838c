// Package calendar keeps the setting of the game as a whole: where its days are cut.
package calendar

import (
	"time"

	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// Kind is the kind of the setting.
const Kind = "game"

// Game is the setting game/default.
type Game struct {
	Timezone string `json:"timezone" required:"false" maxLength:"64" doc:"The IANA zone, such as Asia/Shanghai, in which a game day begins and the console shows times."`

	zone *time.Location
}

// Calendar tells game days.
type Calendar struct{ game *settings.Kind[Game] }

// New declares the setting.
func New(store *settings.Store) *Calendar {
	return &Calendar{settings.Declare(store, settings.Spec[Game]{
		Kind: Kind, Summary: "The game's time zone", Single: true, Default: Game{Timezone: "UTC", zone: time.UTC},
		WhenPaused: "The whole game API answers 503, and jobs go on. Inbox items do not expire meanwhile.",
		Prepare: func(_ string, game *Game) (err error) {
			if game.zone, err = clock.Zone(game.Timezone); err != nil {
				return fault.Field("timezone", "%v", err)
			}
			return nil
		},
	})}
}

// Zone returns the game's time zone.
func (c *Calendar) Zone() *time.Location { return c.game.Only().zone }

// ZoneIn returns the time zone that a snapshot has.
func (c *Calendar) ZoneIn(all *settings.Snapshot) *time.Location { return c.game.OnlyIn(all).zone }

// Day returns the game day that holds t, as midnight UTC.
func (c *Calendar) Day(t time.Time) time.Time { return clock.Day(t, c.Zone()) }

// Running returns an error while the game is paused.
func (c *Calendar) Running() error { return c.game.Running(settings.OnlyName) }
