package cond_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/battle/cond"
)

var world = &cond.World{
	Round: 4,
	Allies: []cond.Unit{
		{AnchorID: 3, HP: 100, MaxHP: 100, Attack: 7, Defense: 8, Speed: 9, Shield: 10, Level: 11},
		{AnchorID: 3, HP: 49, MaxHP: 100, Slot: 1},
		{AnchorID: 3, HP: 0, MaxHP: 100, Slot: 2},
	},
	Enemies: []cond.Unit{{AnchorID: 1, HP: 5, MaxHP: 10}},
}

var meanings = map[string]bool{
	"Count(AllyLineup, AnchorId == 3) >= 2": true,
	"Count(AllyLineup, AnchorId == 3) == 3": false,
	"Any(AllyLineup, HP% < 50)":             true,
	"Any(EnemyLineup,HP%<50)":               false,
	"All(AllyLineup, HP > 0 && Slot <= 1)":  true,
	"All(AllyLineup, HP == MaxHP)":          false,
	"1 == 1 || 1 == 2 && 1 == 2":            true,
	"(1 == 1 || 1 == 2) && 1 == 2":          false,
	"!Round != 4":                           true,
	"Attack == 7 && Defense == 8 && Speed == 9 && Shield == 10 && (Level) == 11": true,
	strings.Repeat("!", cond.MaxDepth) + "HP > 0":                                true,
}

var mistakes = map[string]string{
	"":                       "position 1: expected a number, a field, Count, Any or All, found the end",
	"HP":                     "position 1: expected a condition, found a number",
	"HP < Mana":              `position 6: expected a number, a field, Count, Any or All, found "Mana"`,
	"HP = 1 ":                `position 4: expected the end, found "="`,
	"HP < 1 < 2":             `position 8: expected the end, found "<"`,
	"(HP < 1":                `position 8: expected ")", found the end`,
	"HP < 50%":               `position 6: expected an integer of 64 bits, found "50%"`,
	"1 < (HP < 1)":           "position 5: expected a number, found a condition",
	"Any(Friends, HP < 1)":   `position 5: expected AllyLineup or EnemyLineup, found "Friends"`,
	"Any(AllyLineup, Any(":   "position 17: Any cannot be inside Count, Any or All",
	strings.Repeat("(", 100): "position 18: nested more than 16 deep",
	strings.Repeat(" ", 513): "position 513: a condition has at most 512 characters",
}

func TestMeaning(t *testing.T) {
	for source, want := range meanings {
		holds, err := cond.Compile(source)
		require.NoError(t, err, source)
		assert.Equal(t, want, holds(world, &world.Allies[0]), source)
	}
}

func TestMistakes(t *testing.T) {
	for source, want := range mistakes {
		_, err := cond.Compile(source)
		assert.EqualError(t, err, want, source)
	}
}

func FuzzCompile(f *testing.F) {
	for source := range meanings {
		f.Add(source)
	}
	for source := range mistakes {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		holds, err := cond.Compile(source)
		if err != nil {
			var mistake *cond.Error
			require.ErrorAs(t, err, &mistake)
			require.Positive(t, mistake.Position)
			require.LessOrEqual(t, mistake.Position, len(source)+1)
			return
		}
		holds(&cond.World{}, &cond.Unit{})
		if negated, err := cond.Compile("!(" + source + ")"); err == nil {
			require.NotEqual(t, holds(world, &world.Allies[1]), negated(world, &world.Allies[1]))
		}
	})
}
