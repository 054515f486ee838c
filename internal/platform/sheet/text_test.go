package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/quick"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

func readAll(content []byte) (rows []Row, err error) {
	for row, err := range Rows(bytes.NewReader(content), int64(len(content))) {
		if err != nil {
			return rows, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func mustRead(t *testing.T, content []byte) []Row {
	t.Helper()
	rows, err := readAll(content)
	require.NoError(t, err)
	return rows
}

func assertRefused(t *testing.T, content []byte, code, says string) {
	t.Helper()
	_, err := readAll(content)
	assert.True(t, fault.Is(err, code), "%s: %v", says, err)
	assert.ErrorContains(t, err, says)
}

func row(number int, cells ...string) Row { return Row{number, cells} }

func TestText(t *testing.T) {
	plain := []Row{row(1, "a", "b"), row(2, "c", "d")}
	for text, want := range map[string][]Row{
		"":                     nil,
		"\ufeff":               nil,
		"a,b\nc,d":             plain,
		"\ufeffa;b\r\nc;d\r\n": plain,
		"a\tb\rc\td\r":         plain,
		"a,b,,\nc,d,\n,,\n":    plain,
		`"a", "b" ` + "\nc,d":  plain,
		"\xff\xfea\x00,\x00b\x00\n\x00c\x00,\x00d\x00": plain,
		"\xfe\xff\x00a\x00,\x00b\x00\n\x00c\x00,\x00d": plain,
		"sep=;\na,b,c;d":                {row(2, "a,b,c", "d")},
		"\"SEP=|\"\r\na|b":              {row(2, "a", "b")},
		"May, June\nid;n\na;1,5\nb;2,5": {row(1, "May, June"), row(2, "id", "n"), row(3, "a", "1,5"), row(4, "b", "2,5")},
		"\n\na\n\nb,c,d":                {row(3, "a"), row(5, "b", "c", "d")},
		"\"a\r\n\"\"b\",c\nd":           {row(1, "a\r\n\"b", "c"), row(3, "d")},
		"a,\"b\nc,d\ne,\"f\"":           {row(1, "a", `"b`), row(2, "c", "d"), row(3, "e", "f")},
		"\"a\" b,c\"\nd,\"":             {row(1, `"a" b`, `c"`), row(2, "d", `"`)},
		"a,\xc1\xfa\nb,Ren\xe9":         {row(1, "a", "\xc1\xfa"), row(2, "b", "Ren\xe9")},
		"BMW,a\x00b":                    {row(1, "BMW", "a\x00b")},
	} {
		assert.Equal(t, want, mustRead(t, []byte(text)), "%q", text)
	}
}

func TestTextAgreesWithEncodingCSVAcrossChunks(t *testing.T) {
	require.NoError(t, quick.Check(func(cells [8][2]awkward, separator, shift uint8) bool {
		// The filler ends just short of a chunk, so that its edge falls within the rows.
		comma := ",;\t"[separator%3]
		filler := strings.Repeat("x", readChunkBytes-int(shift)/2-8)
		var text bytes.Buffer
		text.WriteString("sep=" + string(comma) + "\n" + filler + "\n")
		want := []Row{row(2, filler)}
		for _, pair := range cells {
			want = append(want, row(1+countLineEnds(text.String()), string(pair[0]), string(pair[1])))
			w := csv.NewWriter(&text)
			w.Comma = rune(comma)
			require.NoError(t, w.WriteAll([][]string{want[len(want)-1].Cells}))
			text.Truncate(text.Len() - 1)
			text.WriteString("\r\n")
		}
		return assert.Equal(t, want[1:], mustRead(t, text.Bytes())[1:])
	}, seeded(300)))
}

func TestTextLimits(t *testing.T) {
	assertRefused(t, []byte("a\n"+strings.Repeat("x", MaxRowBytes+1)), "file_too_large", "line 2")
	assertRefused(t, []byte(strings.Repeat(",", MaxLineCells)), "file_too_large", "line 1")
	assert.Len(t, mustRead(t, []byte(strings.Repeat("x,", MaxLineCells-1)+"x"))[0].Cells, MaxLineCells)
	assert.Len(t, mustRead(t, []byte(`"`+strings.Repeat(strings.Repeat("x", 1023)+"\n", 2048))), 2048, "a quote that never closes")
	err := read(io.NewSectionReader(strings.NewReader(""), 0, MaxFileBytes+1), nil)
	assert.True(t, fault.Is(err, "file_too_large"), err)
}

func TestForeignFiles(t *testing.T) {
	for content, says := range map[string]string{
		"%PDF-1.7\n":      "PDF",
		`{\rtf1\ansi`:     "RTF",
		"\n<html><table>": "web page",
		"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00":        "image/png",
		"a\x00b\x00c\x00d\x00":                           "UTF-16",
		compoundSignature:                                ".xls",
		compoundSignature + strings.Repeat("\x00", 1024): ".xls",
	} {
		assertRefused(t, []byte(content), "unsupported_file", says)
	}
}

// failing is storage that breaks after some reads.
type failing struct {
	io.ReaderAt
	reads int
}

func (f *failing) ReadAt(p []byte, offset int64) (int, error) {
	if f.reads--; f.reads < 0 {
		return 0, errBroken
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestFailedStorageIsNotBlamedOnTheFile(t *testing.T) {
	for _, open := range []format{NewCSV, NewXLSX} {
		content := written(t, open, []string{"a"})
		for reads := 0; ; reads++ {
			err := read(io.NewSectionReader(&failing{bytes.NewReader(content), reads}, 0, int64(len(content))), func(Row) bool { return true })
			if !errors.Is(err, errBroken) {
				require.NoError(t, err)
				require.Positive(t, reads)
				break
			}
		}
	}
}

func TestRowsStopsWhenAsked(t *testing.T) {
	for _, open := range []format{NewCSV, NewXLSX} {
		content, calls := written(t, open, []string{"a"}, []Cell{{Text: "b"}}), 0
		Rows(bytes.NewReader(content), int64(len(content)))(func(Row, error) bool { calls++; return false })
		assert.Equal(t, 1, calls)
	}
}
