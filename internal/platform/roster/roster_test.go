package roster

import (
	"bytes"
	"fmt"
	"io"
	"math/rand"
	"strings"
	"testing"
	"testing/quick"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/sheet"
)

const (
	idA   = "0194260b-5d1c-7c3e-9a57-3f2d8e6b41a0"
	idB   = "0194260b-5d1c-7c3e-9a57-3f2d8e6b41b1"
	idC   = "0194260b-5d1c-7c3e-9a57-3f2d8e6b41c2"
	other = "77777777-5d1c-7c3e-9a57-3f2d8e6b41ff"
	short = "0194260b-5d1c-7c3e-9a57-3f2d8e6b41a"
)

// expand lets a case write $A for an id, $X for one that is no player's and $S for one that has lost a character.
func expand(text string) string {
	return strings.NewReplacer("$A", idA, "$B", idB, "$C", idC, "$X", other, "$S", short, "$U", strings.ToUpper(idA)).Replace(text)
}

func readAll(content string) (entries []Entry, err error) {
	for entry, err := range Read(strings.NewReader(content), int64(len(content))) {
		if err != nil {
			return entries, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// summary lists the ids, and what is reported as ROW:TEXT.
func summary(t *testing.T, content string) string {
	t.Helper()
	entries, err := readAll(content)
	require.NoError(t, err, "%q", content)
	var all []string
	for _, entry := range entries {
		if entry.ID.IsZero() {
			all = append(all, fmt.Sprintf("%d:%s", entry.Row, entry.Text))
		} else {
			all = append(all, entry.ID.String())
		}
	}
	return strings.Join(all, " ")
}

func seeded(count int) *quick.Config {
	return &quick.Config{MaxCount: count, Rand: rand.New(rand.NewSource(1))}
}

func TestListsThatMeanTheSame(t *testing.T) {
	for _, list := range []string{
		"$A\n$B\n$C",
		"\ufeff$U\r\n\r\n$B\r\n \r\n$C\r\n",
		" $A\u00a0\n\u200b$B\u3000\n\xa0$C\t",
		"'$A\n\"$B\"\n“$C”",
		"{$A}\n=\"$B\"\n$C,",
		"$A,$B,$C",
		"$A, $B;$C",
		"$A $B\n$C",
		"$A，$B、$C",
		"$A,$B,\n$C\n",
		"Winners\n$A,$B\n$C\nTotal: 3",
		`["$A", "$B", "$C"]`,
		"[\n  \"$A\",\n  \"$B\",\n  \"$C\"\n]",
		"playerId\n$A $B $C",
		"1. $A\n2. $B\n3. $C",
		"id name\n$A Alice Smith\n$B Bob\n$C",
		"获奖名单 2026-01-02\n\n昵称;玩家;分数\n龍;$A;1,5\n虎;$B;2,5\n鳳;$C;3\n合计;;7",
		"Report, May\nExported 2026-01-02 10:00:00\nSpieler\n$A\n$B\n$C\nAnzahl: 3",
		"Mail $X recipients\nname,playerId\na,$A\nb,$B\nc,$C",
		"$A,\xc1\xfa\n$B,Ren\xe9\n$C,\"Bob",
		"1,$A\n2,$B\n3,$C\n3 players",
		"$A,5\n$B,6\n$C,7\n,18",
		"$A\n$B\n$C\n(3 rows)\nThanks",
		"$A\n$B\n$C\n\nmade by hand",
		"id,Player ID\n$X,$A\n$X,$B\n$X,$C",
		"PLAYER_ID,id\n$A,$X\n$B,$X\n$C,$X",
		"guild,ID\n$X,$A\n$X,$B\n$X,$C",
		"id,gold\n,(coins)\n$A,1\n$B,2\n$C,3",
		"id,uuid\n1,$A\n2,$B\n3,$C",
		"id,name\n$A,a\nid,name\n$B,b\n$C,c",
		"who,note\n$A,friend of $X\n$B,\n$C,",
		"$A,https://cdn.example/$X.png\n$B,https://cdn.example/$X.png\n$C,",
		"$A,9e107d9d372bb6826bd81d3542a419d6\n$B,2026-01-02T03:04:05Z\n$C,20260102-1030-0001",
		"$A,\"two\nlines\"\n$B,b\n$C,c",
	} {
		assert.Equal(t, expand("$A $B $C"), summary(t, expand(list)), "%q", list)
	}
}

func TestWhatIsReported(t *testing.T) {
	for list, want := range map[string]string{
		"$A\n$A":                          "$A $A",
		"$S\n$B":                          "1:$S $B",
		"$S\nplayerId\n$B":                "1:$S 2:playerId $B",
		"0194260b\n$B":                    "1:0194260b $B",
		"0194260b-5d1c…\n$B":              "1:0194260b-5d1c… $B",
		"x$Ay\n$B":                        "1:x$Ay $B",
		"$A$B\n$C":                        "1:$A$B $C",
		"id:$A\n$B":                       "1:id:$A $B",
		"Mail $X\n$A\n$B":                 "1:Mail $X $A $B",
		"Alice,$S\nBob,$B":                "1:$S $B",
		"oops,Alice,5\n$B,Bob,6":          "1:oops $B",
		"playerId\nAlice\n$B":             "2:Alice $B",
		"$A\n\nAlice\n$B":                 "$A 3:Alice $B",
		"$A\nTotal: 1\n$B":                "$A 2:Total: 1 $B",
		"id,gold\n,1\n$B,2":               "2: $B",
		"$A\nnot an id":                   "$A 2:not an id",
		"$A\nPlayer 123":                  "$A 2:Player 123",
		"$A\n12345":                       "$A 2:12345",
		"$A\nTotal: 1\n$S":                "$A 2:Total: 1 3:$S",
		"$S,$B":                           "1:$S $B",
		"$A, oops, $B":                    "$A 1:oops $B",
		"$A oops $B\n$S $C":               "$A 1:oops $B 2:$S $C",
		"id,name\n$A,a\n,b\n$C,c":         "$A 3: $C",
		"name,id\na,$A\nSmith, John,$B":   "$A 3:John",
		"n,name,id\n1,a,$A\n\n2,$B":       "$A 4:",
		"$A\na\x00\xffb\n$B":              "$A 2:a\ufffd\ufffdb $B",
		"$A\n" + strings.Repeat("龍", 101): "$A 2:" + strings.Repeat("龍", 100),
		"00000000-0000-0000-0000-000000000000\n$A": "1:00000000-0000-0000-0000-000000000000 $A",
	} {
		assert.Equal(t, expand(want), summary(t, expand(list)), "%q", list)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ list, code, says string }{
		{"", "no_ids", "expected ids such as"},
		{"playerId,name\n", "no_ids", "expected ids such as"},
		{"playerId\n10001\n10002", "no_ids", `row 2 has "10001"`},
		{"\n$S", "no_ids", `row 2 has "$S"`},
		{"buyer,seller\n$A,$B", "ambiguous_list", `column 1 ("buyer") and column 2 ("seller"); put the heading playerId`},
		{"$A,a,$X\n$B,b,$X", "ambiguous_list", "column 1 and column 3"},
		{"who,by\n" + strings.Repeat("$A,\n", 5000) + "$B,$X", "ambiguous_list", `column 2 ("by")`},
		{"playerId,player_id\n$A,$B", "ambiguous_list", "column 1"},
		{"playerId\n$A,$X", "ambiguous_list", "column 2"},
		{"id,playerId\n$X,\n$X,", "ambiguous_list", `no ids in column 2 ("playerId")`},
		{"id player_id\n$X $A", "ambiguous_list", "row 1"},
		{"$A,\"Al\n$B,Bob\n$C,Cy\"", "ambiguous_list", "row 1 runs over several lines"},
		{"%PDF-1.7 $A", "unsupported_file", "PDF"},
	} {
		_, err := readAll(expand(c.list))
		assert.True(t, fault.Is(err, c.code), "%.60q: %v", c.list, err)
		assert.ErrorContains(t, err, expand(c.says))
	}
}

func TestOurOwnExports(t *testing.T) {
	for _, open := range []func(io.Writer, []string) sheet.Writer{sheet.NewCSV, sheet.NewXLSX} {
		require.NoError(t, quick.Check(func(players [3]id.ID, names [3]string) bool {
			var out bytes.Buffer
			w := open(&out, []string{"id", "nickname", "playerId"})
			var want []Entry
			for i, player := range players {
				require.NoError(t, w.Write([]sheet.Cell{{Text: other}, {Text: `=";,` + names[i]}, {Text: player.String()}}))
				want = append(want, Entry{i + 2, player.String(), player})
			}
			require.NoError(t, w.Finish())
			entries, err := readAll(out.String())
			return assert.NoError(t, err) && assert.Equal(t, want, entries)
		}, seeded(50)))
	}
}

func TestADamagedIDIsAlwaysReported(t *testing.T) {
	require.NoError(t, quick.Check(func(player id.ID, at, how, place uint8) bool {
		text, i := player.String(), int(at)%idLength
		text = []string{
			text[:i] + text[i+1:],
			text[:i] + "O" + text[i+1:],
			text[:i] + "о" + text[i+1:], // Cyrillic.
			text[:i] + "7" + text[i:],
			text[:1+i%35] + " " + text[1+i%35:],
			text[:max(i, 8)],
			text[min(1+i, 24):],
			strings.ReplaceAll(text, "-", "–"),
			strings.ReplaceAll(text, "-", ""),
		}[how%9]
		c := []struct{ list, want string }{
			{"%s\n$A", "1:%s $A"},
			{"Al,%s\nBo,$A", "1:%s $A"},
			{"$A\n\n%s", "$A 3:%s"},
			{"$A\nTotal: 1\n%s", "$A 2:Total: 1 3:%s"},
		}[place%4]
		return assert.Equal(t, fmt.Sprintf(expand(c.want), text), summary(t, fmt.Sprintf(expand(c.list), text)))
	}, seeded(3000)))
}

func TestAnyTextGivesCleanEntriesOrAFault(t *testing.T) {
	pieces := []string{idA, short, "id", "playerId", "Total", ":", "3", "龍", ",", ";", "\t", " ", "\n", "\n", "\r", `"`, "\x00", "\xff", "\u200b"}
	require.NoError(t, quick.Check(func(picks []uint8) bool {
		var list strings.Builder
		for _, pick := range picks {
			list.WriteString(pieces[int(pick)%len(pieces)])
		}
		entries, err := readAll(list.String())
		if err != nil {
			var refusal *fault.Error
			return assert.ErrorAs(t, err, &refusal) && assert.True(t, utf8.ValidString(refusal.Message))
		}
		row := 1
		for _, entry := range entries {
			if entry.Row < row || !utf8.ValidString(entry.Text) || strings.Contains(entry.Text, "\x00") || utf8.RuneCountInString(entry.Text) > maxTextRunes {
				return false
			}
			row = entry.Row
		}
		return len(entries) > 0
	}, seeded(3000)))
}
