package battle

import (
	"cmp"
	"slices"

	"github.com/guildhall/guildhall/internal/battle/scan"
)

// Lineup lists one side's characters, from front to back.
type Lineup struct {
	Characters []Member `json:"characters"`
}

// Member is a character at a level.
type Member struct {
	ID    string `json:"id"`
	Level int64  `json:"level"`
}

// Power checks a lineup and estimates its strength.
func (rules *Rules) Power(lineup Lineup) (int64, error) {
	if err := rules.check(lineup); err != nil {
		return 0, err.At("lineup")
	}
	var power int64
	for slot, m := range lineup.Characters {
		c := rules.characters[m.ID]
		u := c.at(m.Level, slot)
		power += (u.MaxHP/5 + 2*u.Attack + u.Defense + u.Speed) * int64(10+len(c.skills)) / 10
	}
	return power, nil
}

func (rules *Rules) check(lineup Lineup) *scan.Error {
	members := lineup.Characters
	if len(members) == 0 || len(members) > maxLineup {
		return &scan.Error{Field: "characters", Message: "must have 1 to 5 entries"}
	}
	for i, m := range members {
		if err := cmp.Or(
			require(rules.characters[m.ID] != nil, "id", "is not in the table of characters"),
			require(!slices.ContainsFunc(members[:i], func(other Member) bool { return other.ID == m.ID }), "id", "is used twice"),
			between("level", m.Level, 1, maxLevel),
		); err != nil {
			return err.At(scan.Item("characters", i))
		}
	}
	return nil
}
