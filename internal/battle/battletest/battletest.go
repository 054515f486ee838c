// Package battletest makes matches for the demo tables.
package battletest

import (
	"math/rand/v2"

	"github.com/guildhall/guildhall/internal/battle"
)

var (
	characters = []string{"knight", "squire", "cleric", "mage", "witch", "ranger", "wolf", "bear"}
	scenes     = []string{"meadow", "volcano"}
)

// Match returns the nth of a fixed series of matches, of one to five a side.
func Match(n int) battle.Match {
	dice := rand.New(rand.NewPCG(uint64(n), 1))
	level := 1 + dice.Int64N(90)
	lineup := func() (l battle.Lineup) {
		for _, c := range dice.Perm(len(characters))[:1+dice.IntN(5)] {
			l.Characters = append(l.Characters, battle.Member{ID: characters[c], Level: level + dice.Int64N(11)})
		}
		return l
	}
	return battle.Match{Attacker: lineup(), Defender: lineup(), Scene: scenes[dice.IntN(len(scenes))], Seed: dice.Int64N(battle.MaxSeed + 1)}
}
