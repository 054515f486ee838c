package battle

import (
	"math/rand/v2"

	"github.com/guildhall/guildhall/internal/battle/cond"
)

// fight is a battle under way. A unit's number is its side times maxLineup, plus its slot.
type fight struct {
	scene   *scene
	dice    rand.PCG
	round   int64
	units   [2 * maxLineup]cond.Unit
	skills  [2 * maxLineup][]*skill
	readyIn [2 * maxLineup][maxSkills]int64 // The round from which each skill can fire.
	views   [2]cond.World
	living  [2]int
	log     Log
}

func newFight(rules *Rules, scene *scene, m Match) *fight {
	f := &fight{scene: scene, log: Log{make([]Entrant, 0, 2*maxLineup), make([]Event, 0, 128)}}
	f.dice.Seed(uint64(m.Seed), 0)
	for side, lineup := range [2]Lineup{m.Attacker, m.Defender} {
		for slot, member := range lineup.Characters {
			n, c := side*maxLineup+slot, rules.characters[member.ID]
			f.units[n], f.skills[n] = c.at(member.Level, slot), c.skills
			f.log.Units = append(f.log.Units, Entrant{n, c.id, f.units[n].HP})
		}
		f.living[side] = len(lineup.Characters)
		f.views[side].Allies = f.units[side*maxLineup:][:maxLineup]
		f.views[1-side].Enemies = f.views[side].Allies
	}
	return f
}

// play gives the defender the win if it outlasts the scene.
func (f *fight) play() Side {
	order := f.initiative()
	for _, n := range order {
		f.react(n, onStart)
	}
	for f.round = 1; f.round <= f.scene.rounds && !f.over(); f.round++ {
		for _, n := range order {
			f.turn(n)
		}
	}
	if f.living[1] == 0 {
		return Attacker
	}
	return Defender
}

// initiative orders the units by speed, and equals by the dice. It sorts by insertion, so
// that no library's algorithm is part of the result.
func (f *fight) initiative() []int {
	order := make([]int, len(f.log.Units))
	var keys [2 * maxLineup]int64
	for i, entrant := range f.log.Units {
		n := entrant.Unit
		keys[n] = f.units[n].Speed<<20 | f.roll(1<<20)
		for ; i > 0 && keys[order[i-1]] < keys[n]; i-- {
			order[i] = order[i-1]
		}
		order[i] = n
	}
	return order
}

// turn has a unit act, and those whom it hits respond. Responses set off nothing, so every turn ends.
func (f *fight) turn(actor int) {
	if !f.canAct(actor) {
		return
	}
	s := f.choose(actor, onTurn)
	if s == nil {
		s = &strike
	}
	first := len(f.log.Events)
	if f.cast(actor, s); s.effect != Damage {
		return
	}
	for _, hit := range f.log.Events[first:] {
		if hit.HP > 0 {
			f.react(hit.Target, onHurt)
			continue
		}
		for slot := range maxLineup {
			f.react(front(hit.Target)+slot, onAllyDown)
		}
	}
}

func (f *fight) react(actor int, on trigger) {
	if !f.canAct(actor) {
		return
	}
	if s := f.choose(actor, on); s != nil {
		f.cast(actor, s)
	}
}

// choose returns the unit's first skill that fires, and starts its cooldown.
func (f *fight) choose(actor int, on trigger) *skill {
	view := &f.views[actor/maxLineup]
	view.Round = f.round
	for i, s := range f.skills[actor] {
		if s.trigger != on || f.round < f.readyIn[actor][i] || s.condition != nil && !s.condition(view, &f.units[actor]) {
			continue
		}
		if f.roll(100) < s.chance {
			f.readyIn[actor][i] = f.round + s.cooldown
			return s
		}
	}
	return nil
}

func (f *fight) over() bool        { return f.living[0] == 0 || f.living[1] == 0 }
func (f *fight) canAct(n int) bool { return f.units[n].Alive() && !f.over() }

// roll takes a plain remainder, which a port can repeat; its bias is below 2^-44.
func (f *fight) roll(n int64) int64 { return int64(f.dice.Uint64() % uint64(n)) }

// front returns the number of the first slot on a unit's side.
func front(n int) int { return n - n%maxLineup }
