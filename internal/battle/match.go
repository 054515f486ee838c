package battle

import "cmp"

// MaxSeed is the largest integer that JavaScript holds exactly.
const MaxSeed = 1<<53 - 1

// Side is one of the two lineups of a match.
type Side string

// The sides.
const (
	Attacker Side = "attacker"
	Defender Side = "defender"
)

// Match is everything that decides a battle, apart from the tables.
type Match struct {
	Attacker Lineup `json:"attacker"`
	Defender Lineup `json:"defender"`
	Scene    string `json:"scene"`
	Seed     int64  `json:"seed"`
}

// Result is a battle's winner and its replay.
type Result struct {
	Winner Side `json:"winner"`
	Log    Log  `json:"log"`
}

// Log lets a client show a battle without knowing its rules.
type Log struct {
	Units  []Entrant `json:"units"`
	Events []Event   `json:"events"`
}

// Entrant is a unit as it starts. Attackers are numbered from 0 and defenders from 5.
type Entrant struct {
	Unit int    `json:"unit"`
	ID   string `json:"id"`
	HP   int64  `json:"hp"`
}

// Event is one effect on one unit, and the HP that it leaves. Round 0 is the start.
type Event struct {
	Round  int64  `json:"round"`
	Actor  int    `json:"actor"`
	Skill  string `json:"skill,omitempty"`
	Effect Effect `json:"effect"`
	Target int    `json:"target"`
	Amount int64  `json:"amount"`
	HP     int64  `json:"hp"`
}

// Fight checks a match and plays it.
func (rules *Rules) Fight(m Match) (Result, error) {
	scene := rules.scenes[m.Scene]
	if err := cmp.Or(
		rules.check(m.Attacker).At("attacker"),
		rules.check(m.Defender).At("defender"),
		require(scene != nil, "scene", "is not in the table of scenes"),
		between("seed", m.Seed, 0, MaxSeed),
	); err != nil {
		return Result{}, err
	}
	f := newFight(rules, scene, m)
	winner := f.play()
	return Result{winner, f.log}, nil
}
