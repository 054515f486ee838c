// Package save keeps players' progress: one JSON value for each player and key, where the write
// with the newest client timestamp wins.
package save

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
)

const (
	// MaxKeys is how many keys a player can have. The trigger count_save_key enforces it.
	MaxKeys = 1000

	maxKeyLength = 128
)

// Rules is the setting saves/default.
type Rules struct {
	MaxClockSkew clock.Duration `json:"maxClockSkew,omitzero" doc:"How far a write's timestamp may lie in the future. One bad device can hold a key for this long."`
}

// Service is the saves of one game.
type Service struct {
	frame    game.Frame
	wallets  *wallet.Service
	rules    *settings.Kind[Rules]
	writes   *batch.Group[write, []Outcome]
	reads    *batch.Group[read, []stored]
	patching *semaphore.Weighted
	stale    prometheus.Counter
}

// New declares the feature.
func New(frame game.Frame, wallets *wallet.Service) *Service {
	s := &Service{
		frame: frame, wallets: wallets, patching: semaphore.NewWeighted(patchingBytes),
		stale: frame.Metrics.NewCounter(prometheus.CounterOpts{Name: "saves_stale_total", Help: "Entries that lost to a newer timestamp."}),
		rules: settings.Declare(frame.Settings, settings.Spec[Rules]{
			Kind: "saves", Summary: "Limits on save writes", Single: true,
			WhenPaused: "Every write answers 503, so clients keep it and send it again. Reads go on.",
			Default:    Rules{MaxClockSkew: clock.Duration(15 * time.Minute)},
			Prepare: func(_ string, rules *Rules) error {
				if skew := time.Duration(rules.MaxClockSkew); skew < time.Second || skew > 48*time.Hour {
					return fault.Field("maxClockSkew", "expected between 1s and 48h")
				}
				return nil
			},
		}),
	}
	s.writes = batch.New(batch.Config[write, []Outcome]{
		Run: s.writeBatch, Workers: 4, Size: write.size, Key: func(w write) id.ID { return w.player },
	})
	s.reads = batch.New(batch.Config[read, []stored]{Run: s.readBatch, Workers: 2, Size: read.size})
	frame.Tables.Declare(table.Spec{
		Name: "saves", Summary: "Each player's saved values", Section: table.Players, Roles: staff.Readers(),
		From: "saves", Where: "value IS NOT NULL", Key: []string{table.PlayerColumn, "key"}, Sort: table.PlayerColumn,
		Columns: []table.Column{
			table.Player(), table.Text("key"), table.Integer("version"), table.Integer("size").As(table.AsBytes), table.Time("writtenAt"),
			table.Integer("timestamp").SQL("client_ms").Detail(), table.JSON("value").Only(staff.Support).Detail(),
		},
	})
	frame.Invariants.Declare("every player's save keys are counted", (*db.Queries).CheckSaveCounts)
	return s
}

func checkKey(key string) error {
	// A comma would make the key unreadable through ?keys=a,b.
	banned := func(r rune) bool { return r == ',' || unicode.IsControl(r) }
	if key == "" || utf8.RuneCountInString(key) > maxKeyLength || strings.ContainsFunc(key, banned) {
		return fault.Field("", "expected 1 to %d characters, without commas or control characters", maxKeyLength)
	}
	return nil
}
