package bot

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

// farthest keeps every sum of a walk inside 64 bits.
const farthest = 1_000_000_000_000_000_000

// Walk is how a bot's number moves.
type Walk struct {
	Count       int     `json:"count" minimum:"1" maximum:"500" doc:"How many bots."`
	StepMin     int64   `json:"stepMin" minimum:"0" maximum:"1000000000000"`
	StepMax     int64   `json:"stepMax" minimum:"0" maximum:"1000000000000" doc:"Each step adds a number from stepMin to this, times the coefficient."`
	Coefficient float64 `json:"coefficient,omitzero" default:"1" minimum:"-1000000" maximum:"1000000" doc:"Negative where lower is better, and above 1 for coarse steps."`
	InitialMin  int64   `json:"initialMin,omitzero" minimum:"-1000000000000000" maximum:"1000000000000000"`
	InitialMax  int64   `json:"initialMax,omitzero" minimum:"-1000000000000000" maximum:"1000000000000000"`
	Min         *int64  `json:"min,omitzero" minimum:"-1000000000000000000" maximum:"1000000000000000000" doc:"No bot goes below it."`
	Max         *int64  `json:"max,omitzero" minimum:"-1000000000000000000" maximum:"1000000000000000000"`
	FavourVIPs  bool    `json:"favourVips,omitzero" doc:"Takes three in four from the bots that look like VIPs."`
}

// Check refuses ranges that are upside down.
func (w *Walk) Check() error {
	switch {
	case w.StepMax < w.StepMin:
		return fault.Field("stepMax", "cannot be less than stepMin")
	case w.InitialMax < w.InitialMin:
		return fault.Field("initialMax", "cannot be less than initialMin")
	case w.high() < w.low():
		return fault.Field("max", "cannot be less than min")
	case w.Coefficient == 0:
		return fault.Field("coefficient", "cannot be 0")
	}
	return nil
}

func (w *Walk) low() int64  { return *cmp.Or(w.Min, new(int64(-farthest))) }
func (w *Walk) high() int64 { return *cmp.Or(w.Max, new(int64(farthest))) }

// Within returns the walk kept inside the bounds that real players have too. Either may be nil.
func (w Walk) Within(low, high *int64) Walk {
	if low != nil {
		w.Min, w.Max = new(min(max(*low, w.low()), farthest)), new(min(max(*low, w.high()), farthest))
	}
	if high != nil {
		w.Min, w.Max = new(max(min(*high, w.low()), -farthest)), new(max(min(*high, w.high()), -farthest))
	}
	return w
}

// Start draws a first value.
func (w *Walk) Start(random *rand.Rand) int64 {
	return w.clamp(w.InitialMin + random.Int64N(w.InitialMax-w.InitialMin+1))
}

// Step draws the value that follows one.
func (w *Walk) Step(value int64, random *rand.Rand) int64 {
	return w.clamp(w.clamp(value) + int64(math.Round(float64(w.StepMin+random.Int64N(w.StepMax-w.StepMin+1))*w.Coefficient)))
}

func (w *Walk) clamp(value int64) int64 { return min(max(value, w.low()), w.high()) }
