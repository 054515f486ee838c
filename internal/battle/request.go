package battle

import "github.com/guildhall/guildhall/internal/battle/scan"

// CalculatePower appends to reply the answer to `{"lineup":…}`.
func (rules *Rules) CalculatePower(reply, request []byte) []byte {
	var lineup Lineup
	err := scan.Document(request, func(r *scan.Reader, key string) {
		if key != "lineup" {
			r.Unknown()
		}
		lineup = readLineup(r)
	})
	if err != nil {
		return AppendError(reply, err)
	}
	power, err := rules.Power(lineup)
	if err != nil {
		return AppendError(reply, err)
	}
	return append(appendInt(append(reply, `{"power":`...), power), '}')
}

// CalculateBattle appends to reply the answer to a Match in JSON.
func (rules *Rules) CalculateBattle(reply, request []byte) []byte {
	m := Match{Seed: -1} // So that a missing seed is refused.
	err := scan.Document(request, func(r *scan.Reader, key string) {
		switch key {
		case "attacker":
			m.Attacker = readLineup(r)
		case "defender":
			m.Defender = readLineup(r)
		case "scene":
			m.Scene = r.Text()
		case "seed":
			m.Seed = r.Int()
		default:
			r.Unknown()
		}
	})
	if err != nil {
		return AppendError(reply, err)
	}
	result, err := rules.Fight(m)
	if err != nil {
		return AppendError(reply, err)
	}
	return appendResult(reply, result)
}

func readLineup(r *scan.Reader) (lineup Lineup) {
	r.Object(func(key string) {
		if key != "characters" {
			r.Unknown()
		}
		lineup.Characters = scan.List(r, readMember)
	})
	return lineup
}

func readMember(r *scan.Reader) (m Member) {
	r.Object(func(key string) {
		switch key {
		case "id":
			m.ID = r.Text()
		case "level":
			m.Level = r.Int()
		default:
			r.Unknown()
		}
	})
	return m
}
