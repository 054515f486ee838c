package battle_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	demo "github.com/guildhall/guildhall/examples/battle"
	"github.com/guildhall/guildhall/internal/battle"
	"github.com/guildhall/guildhall/internal/battle/battletest"
)

// Recorded battles replay only while this holds. Change the hash on purpose or not at all.
func TestResultsAreStable(t *testing.T) {
	rules, hash, fired := load(t, demo.Tables), sha256.New(), map[string]bool{}
	for n := range 100 {
		m := battletest.Match(n)
		result := fight(t, rules, m)
		reply := rules.CalculateBattle(nil, marshal(t, m))
		require.Equal(t, marshal(t, result), reply)
		hash.Write(reply)
		for _, e := range result.Log.Events {
			fired[e.Skill] = true
		}
	}
	assert.Len(t, fired, 10, "nine skills and the plain strike")
	assert.Equal(t, "5ee92096e5fcea3b", fmt.Sprintf("%x", hash.Sum(nil)[:8]))
}

func TestConditionsAndCooldowns(t *testing.T) {
	rules := load(t, []byte(`{
		"characters": [
			{"id":"a","hp":1000,"attack":1,"speed":2,"skills":["late"]},
			{"id":"b","hp":1000,"attack":1,"speed":1}],
		"scenes": [{"id":"s","rounds":9}],
		"skills": [{"id":"late","trigger":"turn","when":"Round >= 2","effect":"shield","target":"self","percent":100,"cooldown":3}]}`))
	result := fight(t, rules, battle.Match{battle.Lineup{[]battle.Member{{"a", 1}}}, battle.Lineup{[]battle.Member{{"b", 1}}}, "s", 1})
	var rounds []int64
	for _, e := range result.Log.Events {
		if e.Skill == "late" {
			rounds = append(rounds, e.Round)
		}
	}
	assert.Equal(t, []int64{2, 5, 8}, rounds)
	assert.Equal(t, battle.Defender, result.Winner)
}

func TestTablesAtTheirLimits(t *testing.T) {
	for seed := range 200 {
		dice := rand.New(rand.NewPCG(uint64(seed), 0))
		var lineup battle.Lineup
		for i := range 5 {
			lineup.Characters = append(lineup.Characters, battle.Member{fmt.Sprint(i), pick[int64](dice, 1, 100, 100)})
		}
		fight(t, load(t, marshal(t, extremeTables(dice))), battle.Match{lineup, lineup, "s", int64(seed)})
	}
}

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func extremeTables(dice *rand.Rand) any {
	type row = map[string]any
	var characters, skills []row
	stat := func() int { return pick(dice, 1, 1_000_000, 1_000_000) }
	for i := range 5 {
		characters = append(characters, row{
			"id": fmt.Sprint(i), "hp": stat(), "attack": stat(), "defense": stat(), "speed": stat(),
			"growth_percent": 100, "skills": []string{fmt.Sprint(i), fmt.Sprint(dice.IntN(5)), fmt.Sprint(dice.IntN(5))},
		})
		effect, target := pick(dice, "damage", "heal", "shield", "rally"), pick(dice, "self", "weakest_ally", "all_allies")
		if effect == "damage" {
			target = pick(dice, "front_enemy", "weakest_enemy", "random_enemy", "all_enemies")
		}
		skills = append(skills, row{
			"id": fmt.Sprint(i), "trigger": pick(dice, "start", "turn", "hurt", "ally_down"),
			"effect": effect, "target": target, "percent": pick(dice, 1, 1000),
		})
	}
	scene := row{"id": "s", "rounds": 30, "damage_percent": pick(dice, 1, 1000), "heal_percent": 1000}
	return row{"characters": characters, "skills": skills, "scenes": []row{scene}}
}

// fight plays a match, and replays its log to check what holds for every battle.
func fight(t *testing.T, rules *battle.Rules, m battle.Match) battle.Result {
	t.Helper()
	result, err := rules.Fight(m)
	require.NoError(t, err)
	var hp, full, shield [10]int64
	for _, u := range result.Log.Units {
		hp[u.Unit], full[u.Unit] = u.HP, u.HP
	}
	for _, e := range result.Log.Events {
		living, sameSide := hp[e.Actor] > 0 && hp[e.Target] > 0, e.Actor/5 == e.Target/5
		switch e.Effect {
		case battle.Damage:
			absorbed := min(e.Amount, shield[e.Target])
			shield[e.Target] -= absorbed
			hp[e.Target] = max(0, hp[e.Target]-e.Amount+absorbed)
		case battle.Heal:
			hp[e.Target] += e.Amount
		case battle.Shield:
			shield[e.Target] += e.Amount
		case battle.Rally:
		}
		if !living || sameSide == (e.Effect == battle.Damage) || e.Amount < 0 || e.Amount > 110e9 || e.HP != hp[e.Target] || e.HP > full[e.Target] {
			t.Fatalf("impossible event %+v in %+v", e, m)
		}
	}
	require.Equal(t, [5]int64(hp[5:]) == [5]int64{}, result.Winner == battle.Attacker)
	return result
}
