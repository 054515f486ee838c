package cond

var fields = map[string]number{
	"AnchorId": func(_ *World, u *Unit) int64 { return u.AnchorID },
	"Attack":   func(_ *World, u *Unit) int64 { return u.Attack },
	"Defense":  func(_ *World, u *Unit) int64 { return u.Defense },
	"HP":       func(_ *World, u *Unit) int64 { return u.HP },
	"HP%":      func(_ *World, u *Unit) int64 { return u.HP * 100 / max(u.MaxHP, 1) },
	"Level":    func(_ *World, u *Unit) int64 { return u.Level },
	"MaxHP":    func(_ *World, u *Unit) int64 { return u.MaxHP },
	"Round":    func(w *World, _ *Unit) int64 { return w.Round },
	"Shield":   func(_ *World, u *Unit) int64 { return u.Shield },
	"Slot":     func(_ *World, u *Unit) int64 { return u.Slot },
	"Speed":    func(_ *World, u *Unit) int64 { return u.Speed },
}

var lineups = map[string]func(*World) []Unit{
	"AllyLineup":  func(w *World) []Unit { return w.Allies },
	"EnemyLineup": func(w *World) []Unit { return w.Enemies },
}

var comparisons = map[string]func(a, b int64) bool{
	"==": func(a, b int64) bool { return a == b },
	"!=": func(a, b int64) bool { return a != b },
	"<":  func(a, b int64) bool { return a < b },
	"<=": func(a, b int64) bool { return a <= b },
	">":  func(a, b int64) bool { return a > b },
	">=": func(a, b int64) bool { return a >= b },
}

// count counts the living units for which the condition gives want.
func count(w *World, units []Unit, condition Condition, want bool) (n int64) {
	for i := range units {
		if u := &units[i]; u.Alive() && condition(w, u) == want {
			n++
		}
	}
	return n
}
