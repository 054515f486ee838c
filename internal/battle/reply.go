package battle

import (
	"slices"
	"strconv"
	"unicode/utf8"
)

// AppendError appends `{"error":…}`.
func AppendError(b []byte, err error) []byte {
	const hex = "0123456789abcdef"
	b = append(b, `{"error":"`...)
	for _, c := range err.Error() {
		switch {
		case c == '"' || c == '\\':
			b = append(b, '\\', byte(c))
		case c < ' ':
			b = append(b, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			b = utf8.AppendRune(b, c)
		}
	}
	return append(b, `"}`...)
}

// appendResult writes what encoding/json would.
func appendResult(b []byte, result Result) []byte {
	const usualEntry = 96
	b = slices.Grow(b, usualEntry*(len(result.Log.Units)+len(result.Log.Events)))
	b = append(append(append(b, `{"winner":"`...), result.Winner...), `","log":{"units":[`...)
	for i, u := range result.Log.Units {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendInt(append(b, `{"unit":`...), int64(u.Unit))
		b = append(append(b, `,"id":"`...), u.ID...)
		b = append(appendInt(append(b, `","hp":`...), u.HP), '}')
	}
	b = append(b, `],"events":[`...)
	for i := range result.Log.Events {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendEvent(b, &result.Log.Events[i])
	}
	return append(b, `]}}`...)
}

func appendEvent(b []byte, e *Event) []byte {
	b = appendInt(append(b, `{"round":`...), e.Round)
	b = appendInt(append(b, `,"actor":`...), int64(e.Actor))
	if e.Skill != "" {
		b = append(append(append(b, `,"skill":"`...), e.Skill...), '"')
	}
	b = append(append(b, `,"effect":"`...), e.Effect...)
	b = appendInt(append(b, `","target":`...), int64(e.Target))
	b = appendInt(append(b, `,"amount":`...), e.Amount)
	return append(appendInt(append(b, `,"hp":`...), e.HP), '}')
}

// appendInt takes no negative number. Most are one digit, and a call is dear in WebAssembly.
func appendInt(b []byte, n int64) []byte {
	if n < 10 {
		return append(b, byte('0'+n))
	}
	return strconv.AppendInt(b, n, 10)
}
