package battle

import (
	"cmp"

	"github.com/guildhall/guildhall/internal/battle/cond"
	"github.com/guildhall/guildhall/internal/battle/scan"
)

type trigger string

const (
	onStart    trigger = "start"
	onTurn     trigger = "turn"
	onHurt     trigger = "hurt"
	onAllyDown trigger = "ally_down"
)

// Effect is what a skill does to each of its targets.
type Effect string

// The effects.
const (
	Damage Effect = "damage"
	Heal   Effect = "heal"
	Shield Effect = "shield"
	Rally  Effect = "rally"
)

type aim string

const (
	self         aim = "self"
	weakestAlly  aim = "weakest_ally"
	allAllies    aim = "all_allies"
	frontEnemy   aim = "front_enemy"
	weakestEnemy aim = "weakest_enemy"
	randomEnemy  aim = "random_enemy"
	allEnemies   aim = "all_enemies"
)

type skill struct {
	id                        string
	trigger                   trigger
	effect                    Effect
	target                    aim
	percent, chance, cooldown int64
	when                      string
	condition                 cond.Condition
}

// strike is the turn of a unit that has no skill to use.
var strike = skill{effect: Damage, target: frontEnemy, percent: 100}

func readSkill(r *scan.Reader) *skill {
	s := &skill{chance: 100}
	r.Object(func(key string) {
		switch key {
		case "id":
			s.id = r.Text()
		case "trigger":
			s.trigger = trigger(r.Text())
		case "effect":
			s.effect = Effect(r.Text())
		case "target":
			s.target = aim(r.Text())
		case "percent":
			s.percent = r.Int()
		case "chance":
			s.chance = r.Int()
		case "cooldown":
			s.cooldown = r.Int()
		case "when":
			s.when = r.Text()
		default:
			r.Unknown()
		}
	})
	return s
}

func (s *skill) key() string { return s.id }

func (s *skill) prepare(*Rules) *scan.Error {
	if s.when != "" {
		var err error
		if s.condition, err = cond.Compile(s.when); err != nil {
			return &scan.Error{Field: "when", Message: err.Error()}
		}
	}
	targets := []aim{self, weakestAlly, allAllies}
	if s.effect == Damage {
		targets = []aim{frontEnemy, weakestEnemy, randomEnemy, allEnemies}
	}
	return cmp.Or(
		oneOf("trigger", s.trigger, onStart, onTurn, onHurt, onAllyDown),
		oneOf("effect", s.effect, Damage, Heal, Shield, Rally),
		oneOf("target", s.target, targets...),
		between("percent", s.percent, 1, maxPercent),
		between("chance", s.chance, 1, 100),
		between("cooldown", s.cooldown, 0, maxRounds),
	)
}
