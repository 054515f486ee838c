package battle

func (f *fight) cast(actor int, s *skill) {
	var room [maxLineup]int
	for _, target := range f.targets(room[:0], actor, s) {
		amount := f.apply(actor, target, s)
		f.log.Events = append(f.log.Events, Event{f.round, actor, s.id, s.effect, target, amount, f.units[target].HP})
	}
}

func (f *fight) targets(living []int, actor int, s *skill) []int {
	first := front(actor)
	if s.effect == Damage {
		first = maxLineup - first
	}
	for n := first; n < first+maxLineup; n++ {
		if f.units[n].Alive() {
			living = append(living, n)
		}
	}
	switch s.target {
	case allAllies, allEnemies:
		return living
	case frontEnemy:
	case self:
		living[0] = actor
	case randomEnemy:
		living[0] = living[f.roll(int64(len(living)))]
	case weakestAlly, weakestEnemy:
		for _, n := range living[1:] {
			if u, weakest := &f.units[n], &f.units[living[0]]; u.HP*weakest.MaxHP < weakest.HP*u.MaxHP {
				living[0] = n
			}
		}
	}
	return living[:1]
}

// apply returns the damage dealt, or the HP, shield or attack gained.
func (f *fight) apply(actor, target int, s *skill) (amount int64) {
	attack, to := f.units[actor].Attack, &f.units[target]
	switch s.effect {
	case Damage:
		amount = attack * attack / (attack + to.Defense) * s.percent / 100
		amount = max(1, amount*f.scene.damage/100*(90+f.roll(21))/100)
		absorbed := min(amount, to.Shield)
		to.Shield -= absorbed
		if to.HP = max(0, to.HP-(amount-absorbed)); !to.Alive() {
			f.living[target/maxLineup]--
		}
	case Heal:
		amount = raise(&to.HP, attack*s.percent/100*f.scene.heals/100, to.MaxHP)
	case Shield:
		amount = raise(&to.Shield, attack*s.percent/100, to.MaxHP)
	case Rally:
		amount = raise(&to.Attack, to.Attack*s.percent/100, statCap)
	}
	return amount
}

func raise(stat *int64, by, limit int64) int64 {
	by = min(by, limit-*stat)
	*stat += by
	return by
}
