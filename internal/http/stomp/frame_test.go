package stomp

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

func TestFramesSurviveAnySplitting(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 12))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	text := func(alphabet ...string) (text string) {
		for range random.IntN(8) {
			text += pick(alphabet...)
		}
		return text
	}
	for range 500 {
		var (
			stream     string
			sent, read []frame
		)
		for range 1 + random.IntN(4) {
			eol := pick("\n", "\r\n")
			f := frame{command: "SEND", body: []byte(text("a", "\n", "\n\n", "真", "\x00"))}
			for range random.IntN(4) {
				f.headers = append(f.headers, header{"h" + text(":", `\`, "n"), text(":", `\`, "c", "\n", "\r", " ", "真")})
			}
			if strings.Contains(string(f.body), "\x00") || random.IntN(2) == 0 {
				f.headers = append(f.headers, header{"content-length", fmt.Sprint(len(f.body))})
			}
			stream += text(eol) + f.command + eol
			for _, h := range f.headers {
				stream += escaper.Replace(h.name) + ":" + escaper.Replace(h.value) + eol
			}
			stream, sent = stream+eol+string(f.body)+"\x00", append(sent, f)
		}
		var pending []byte
		for rest := stream; rest != ""; {
			size := 1 + random.IntN(len(rest))>>random.IntN(6)
			pending, rest = append(pending, rest[:size]...), rest[size:]
			for {
				f, after, awaited, err := parse(pending)
				require.NoError(t, err, "%q", stream)
				require.LessOrEqual(t, awaited, len(after)+len(rest), "%q", stream)
				if pending = after; f == nil {
					break
				}
				read = append(read, *f)
			}
		}
		require.Equal(t, fmt.Sprintf("%q", sent), fmt.Sprintf("%q", read), "%q", stream)
		require.Empty(t, pending)
	}
}

func TestDamagedFramesAreReadOrRefused(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 13))
	for range 20_000 {
		input := []byte("SEND\r\ndestination:/a\\cb\ncontent-length:3\n\na\x00b\x00\nSUBSCRIBE\nid:0\n\n\x00")
		for range 1 + random.IntN(3) {
			input[random.IntN(len(input))] = "\x00\n\r:\\9-\xff"[random.IntN(8)]
		}
		f, rest, _, err := parse(input)
		if err != nil {
			require.True(t, fault.Is(err, "malformed_frame"), "%q: %v", input, err)
		} else if f != nil {
			require.Zero(t, input[len(input)-len(rest)-1], "%q", input)
		}
	}
}
