package minigame

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/idempotency"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// Play is the action that the limits count and the price is for. A type can have others, which are free.
const Play = "play"

// Rules is a type of mini-game, with its part of one setting, which players can read. Open, Play and Close run in a transaction that
// has the mini-game to itself, so they need no lock. Embed Plain for what a type does not need.
type Rules interface {
	// Validate returns a fault at the field. It is called with the settings, and for a mini-game that has begun again with its former rules instead.
	Validate(all *settings.Snapshot, before Rules) error
	// Stakes lists what it gives and charges, which the engine checks and counts against the author's cap.
	Stakes() []Stake
	Open(context.Context, *Table) error
	// Others returns those whom the turns may pay out of turn, so that all wallets are locked in one order.
	Others(context.Context, *Table, []*Turn) ([]id.ID, error)
	// Play takes turns of different players, in order. It changes nothing for one that it refuses.
	Play(context.Context, *Table, []*Turn) error
	// Close ends what is due by a time, and reports whether there is more. Every sweep calls it, and the last with Forever.
	Close(ctx context.Context, t *Table, through time.Time) (more bool, _ error)
	// Show sets the turn's detail, and changes nothing.
	Show(context.Context, *Table, *Turn) error
	// Odds returns the outcomes of a type that draws one.
	Odds(*Table) []Chance
	// Once types answer a second play with the first one's result.
	Once() bool
}

// Forever is later than any deadline.
var Forever = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// Plain is the methods of Rules that do nothing.
type Plain struct{}

// Open does nothing.
func (Plain) Open(context.Context, *Table) error { return nil }

// Others returns nobody.
func (Plain) Others(context.Context, *Table, []*Turn) ([]id.ID, error) { return nil, nil }

// Close does nothing.
func (Plain) Close(context.Context, *Table, time.Time) (bool, error) { return false, nil }

// Odds returns none.
func (Plain) Odds(*Table) []Chance { return nil }

// Once is false.
func (Plain) Once() bool { return false }

// Stake is a list of amounts in a setting.
type Stake struct {
	// Field is where it stands. Amounts that are no list there are Single, beside a field named resource.
	Field   string
	Single  bool
	Amounts []wallet.Amount
	Charged bool
	// Times is how often it can be given, or nil if nothing bounds that.
	Times *int64
}

// Chance is one outcome of a draw, as it is published.
type Chance struct {
	Name        string          `json:"name"`
	Probability float64         `json:"probability"`
	Rewards     []wallet.Amount `json:"rewards,omitzero"`
	Left        *int64          `json:"left,omitzero" doc:"Of its stock. With none left it is drawn as often, and is a miss."`
}

// Table is one mini-game, while a transaction has it.
type Table struct {
	*Game
	DB       *db.Queries
	Now      time.Time
	Settings *settings.Snapshot
	// Hides reports whether a ban keeps a player out of what others see.
	Hides func(id.ID) bool
	// Shared is the type's own, for all players.
	Shared State

	row    db.Minigame
	draws  map[string]int64
	purses *wallet.Book
	gifts  []*Turn
}

// State is a little JSON that the engine keeps for a type. It begins as an empty object.
type State struct{ encoded []byte }

// Read decodes a state.
func Read[T any](s State) (value T) {
	_ = json.Unmarshal(s.encoded, &value) // Write made it, from the same type.
	return value
}

// Write replaces a state.
func Write[T any](s *State, value T) { s.encoded = encode(value) }

func encode[T any](value T) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("minigame: a %T cannot be JSON: %v", value, err))
	}
	return encoded
}

// Move is what a player asks to do.
type Move struct {
	Action string    `json:"action,omitzero" maxLength:"32" doc:"play, unless given. Some types have others."`
	Target id.ID     `json:"target,omitzero" doc:"A slash or a group."`
	Input  input.Raw `json:"input,omitzero" doc:"Depends on the type, such as a quiz's answers."`
}

// Turn is one player's move, and what the type makes of it.
type Turn struct {
	Move
	Player id.ID
	// State is the type's own, for this player.
	State State

	// Refusal, if the type sets it, leaves no trace of the turn. Void does the same, but answers with a miss.
	Refusal error
	Void    bool
	Rewards []wallet.Amount

	game         *Game
	session, id  id.ID
	key          idempotency.Key
	arrived      int64
	plays, today int64
	device       string
	price        []wallet.Amount
	detail       input.Raw
	repeated     bool
	refund       bool
}

// Tell sets what the player is shown besides the rewards.
func Tell[T any](turn *Turn, detail T) { turn.detail = encode(detail) }

// Refuse refuses a turn because of how things stand.
func (turn *Turn) Refuse(code, format string, args ...any) {
	turn.Refusal = fault.New(fault.Conflict, code, format, args...)
}

// Is refuses a turn whose action is none of these.
func (turn *Turn) Is(actions ...string) bool {
	if !slices.Contains(actions, turn.Action) {
		turn.Refusal = fault.Field("action", "expected %s", strings.Join(actions, " or "))
	}
	return turn.Refusal == nil
}

// Charge adds one of the type's charged stakes to a turn's price, or refuses the turn if the player cannot pay it all.
func (t *Table) Charge(turn *Turn, price []wallet.Amount) (paid bool) {
	if len(price) == 0 {
		return true
	}
	total := slices.Clone(turn.price)
	for _, part := range price {
		if i := slices.IndexFunc(total, func(known wallet.Amount) bool { return known.Resource == part.Resource }); i >= 0 {
			total[i].Amount += min(part.Amount, math.MaxInt64-total[i].Amount)
		} else {
			total = append(total, part)
		}
	}
	turn.price, turn.Refusal = total, t.purses.Afford(turn.Player, total)
	return turn.Refusal == nil
}

// Drew counts an outcome for the comparison with its odds.
func (t *Table) Drew(outcome string) { t.draws[outcome]++ }

// Give pays a player out of turn, and returns the record to Tell.
func (t *Table) Give(player id.ID, action string, rewards []wallet.Amount) *Turn {
	t.gifts = append(t.gifts, &Turn{Move: Move{Action: action}, Player: player, Rewards: rewards})
	return t.gifts[len(t.gifts)-1]
}

// Refund is Give, to the wallet whatever the setting says.
func (t *Table) Refund(player id.ID, price []wallet.Amount) *Turn {
	gift := t.Give(player, "refund", price)
	gift.refund = true
	return gift
}
