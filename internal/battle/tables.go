// Package battle is the demo game's battle. It is pure: the same tables, lineups and seed give the
// same bytes on every machine, natively or as WebAssembly. It avoids fmt and reflect to keep that module small.
package battle

import (
	"cmp"

	"github.com/guildhall/guildhall/internal/battle/scan"
)

// Within these limits a stat stays at or below statCap, whose square fits in 64 bits.
const (
	maxStat    = 1_000_000
	maxLevel   = 100
	maxGrowth  = 100
	maxPercent = 1000
	statCap    = 1_000_000_000

	maxLineup = 5
	maxSkills = 4
	maxRounds = 30
	maxID     = 32
)

// Rules are checked tables. They never change, so any number of goroutines can share them.
type Rules struct {
	characters map[string]*character
	scenes     map[string]*scene
	skills     map[string]*skill
}

// Load reads and checks the tables of characters, scenes and skills. Its error names the field.
func Load(tables []byte) (*Rules, error) {
	var (
		characters []*character
		scenes     []*scene
		skills     []*skill
	)
	err := scan.Document(tables, func(r *scan.Reader, key string) {
		switch key {
		case "characters":
			characters = scan.List(r, readCharacter)
		case "scenes":
			scenes = scan.List(r, readScene)
		case "skills":
			skills = scan.List(r, readSkill)
		default:
			r.Unknown()
		}
	})
	if err != nil {
		return nil, err
	}
	rules := &Rules{map[string]*character{}, map[string]*scene{}, map[string]*skill{}}
	if err := cmp.Or(
		index(rules, "skills", skills, rules.skills),
		index(rules, "characters", characters, rules.characters),
		index(rules, "scenes", scenes, rules.scenes),
		require(len(characters) > 0, "characters", "must not be empty"),
		require(len(scenes) > 0, "scenes", "must not be empty"),
	); err != nil {
		return nil, err
	}
	return rules, nil
}

type row interface {
	key() string
	// prepare checks the row and resolves what it refers to.
	prepare(*Rules) *scan.Error
}

func index[R row](rules *Rules, table string, rows []R, byID map[string]R) *scan.Error {
	for i, r := range rows {
		_, taken := byID[r.key()]
		if err := cmp.Or(checkID(r.key()), require(!taken, "id", "is used twice"), r.prepare(rules)); err != nil {
			return err.At(scan.Item(table, i))
		}
		byID[r.key()] = r
	}
	return nil
}

type scene struct {
	id                    string
	rounds, damage, heals int64
}

func readScene(r *scan.Reader) *scene {
	s := &scene{damage: 100, heals: 100}
	r.Object(func(key string) {
		switch key {
		case "id":
			s.id = r.Text()
		case "rounds":
			s.rounds = r.Int()
		case "damage_percent":
			s.damage = r.Int()
		case "heal_percent":
			s.heals = r.Int()
		default:
			r.Unknown()
		}
	})
	return s
}

func (s *scene) key() string { return s.id }

func (s *scene) prepare(*Rules) *scan.Error {
	return cmp.Or(
		between("rounds", s.rounds, 1, maxRounds),
		between("damage_percent", s.damage, 1, maxPercent),
		between("heal_percent", s.heals, 0, maxPercent),
	)
}
