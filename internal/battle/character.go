package battle

import (
	"cmp"

	"github.com/guildhall/guildhall/internal/battle/cond"
	"github.com/guildhall/guildhall/internal/battle/scan"
)

type character struct {
	id       string
	base     cond.Unit
	growth   int64
	skillIDs []string
	skills   []*skill
}

func readCharacter(r *scan.Reader) *character {
	c := &character{}
	r.Object(func(key string) {
		switch key {
		case "id":
			c.id = r.Text()
		case "anchor_id":
			c.base.AnchorID = r.Int()
		case "hp":
			c.base.MaxHP = r.Int()
		case "attack":
			c.base.Attack = r.Int()
		case "defense":
			c.base.Defense = r.Int()
		case "speed":
			c.base.Speed = r.Int()
		case "growth_percent":
			c.growth = r.Int()
		case "skills":
			c.skillIDs = scan.List(r, (*scan.Reader).Text)
		default:
			r.Unknown()
		}
	})
	return c
}

func (c *character) key() string { return c.id }

func (c *character) prepare(rules *Rules) *scan.Error {
	for i, id := range c.skillIDs {
		if c.skills = append(c.skills, rules.skills[id]); c.skills[i] == nil {
			return &scan.Error{Field: scan.Item("skills", i), Message: "is not in the table of skills"}
		}
	}
	return cmp.Or(
		between("anchor_id", c.base.AnchorID, 0, maxStat),
		between("hp", c.base.MaxHP, 1, maxStat),
		between("attack", c.base.Attack, 1, maxStat),
		between("defense", c.base.Defense, 0, maxStat),
		between("speed", c.base.Speed, 1, maxStat),
		between("growth_percent", c.growth, 0, maxGrowth),
		require(len(c.skills) <= maxSkills, "skills", "must have at most 4 entries"),
	)
}

func (c *character) at(level int64, slot int) cond.Unit {
	percent := 100 + c.growth*(level-1)
	u := c.base
	u.MaxHP, u.Attack, u.Defense = u.MaxHP*percent/100, u.Attack*percent/100, u.Defense*percent/100
	u.HP, u.Level, u.Slot = u.MaxHP, level, int64(slot)
	return u
}
