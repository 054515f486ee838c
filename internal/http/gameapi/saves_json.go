package gameapi

import (
	"strconv"

	"github.com/guildhall/guildhall/internal/game/save"
)

const saveOverheadBytes = 96

// encodeSaves writes what reflection would for Saves, and a test holds it to that. It spares
// parsing each value again, which PostgreSQL has just written.
func encodeSaves(values []save.Saved, next string) []byte {
	size := saveOverheadBytes
	for _, v := range values {
		size += len(v.Key) + len(v.Value) + saveOverheadBytes
	}
	out := append(make([]byte, 0, size), `{"entries":[`...)
	for i, v := range values {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendString(append(out, `{"key":`...), v.Key)
		out = appendCompact(append(out, `,"value":`...), v.Value)
		out = strconv.AppendInt(append(out, `,"timestamp":`...), v.Timestamp, 10)
		out = strconv.AppendInt(append(out, `,"version":`...), v.Version, 10)
		if v.Restored {
			out = append(out, `,"restored":true`...)
		}
		out = append(out, '}')
	}
	if out = append(out, ']'); next != "" {
		out = appendString(append(out, `,"next":`...), next)
	}
	return append(out, '}')
}

// appendCompact drops the spaces that jsonb puts after colons and commas, a tenth of a typical save.
func appendCompact(out, value []byte) []byte {
	from := 0
	for i := 0; i < len(value); i++ {
		switch value[i] {
		case ' ':
			out, from = append(out, value[from:i]...), i+1
		case '"':
			for i++; value[i] != '"'; i++ {
				if value[i] == '\\' {
					i++
				}
			}
		}
	}
	return append(out, value[from:]...)
}
