package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math/rand"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/quick"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

type format func(io.Writer, []string) Writer

func written(t *testing.T, open format, header []string, rows ...[]Cell) []byte {
	t.Helper()
	var out bytes.Buffer
	w := open(&out, header)
	defer w.Close()
	for _, row := range rows {
		require.NoError(t, w.Write(row))
	}
	require.NoError(t, w.Finish())
	return out.Bytes()
}

func opened(t *testing.T, content []byte) *excelize.File {
	t.Helper()
	book, err := excelize.OpenReader(bytes.NewReader(content))
	require.NoError(t, err)
	t.Cleanup(func() { _ = book.Close() })
	return book
}

// awkward is text made of what spreadsheets and XML treat specially.
type awkward string

func (awkward) Generate(r *rand.Rand, _ int) reflect.Value {
	pieces := []string{"=", "+", "-", "@", "＝", ";", ",", `"`, "'", " ", "\u00a0", "\t", "\r", "\n", "\x01", "\uffff", "<", "&", "_x", "000A", "_", "a", "1", "龍", "😀"}
	var text strings.Builder
	for range 1 + r.Intn(8) {
		text.WriteString(pieces[r.Intn(len(pieces))])
	}
	return reflect.ValueOf(awkward(text.String()))
}

func seeded(count int) *quick.Config {
	return &quick.Config{MaxCount: count, Rand: rand.New(rand.NewSource(1))}
}

func TestCSVCells(t *testing.T) {
	for cell, want := range map[Cell]string{
		{Text: "Alice"}:                     "Alice",
		{Text: `a "b", c`}:                  `"a ""b"", c"`,
		{Text: "=1+1"}:                      "'=1+1",
		{Text: "-5"}:                        "'-5",
		{Text: " \u200b\u3000@x"}:           "' \u200b\u3000@x",
		{Text: "＋1"}:                        "'＋1",
		{Text: "\tx"}:                       "\"'\tx\"",
		{Text: "\rx"}:                       "\"'\rx\"",
		{Text: "a;=1"}:                      `"a;'=1"`,
		{Text: "a\r\n+1"}:                   "\"a\r\n'+1\"",
		{Text: "a-b=c"}:                     "a-b=c",
		{Text: "a\xffb"}:                    "a\ufffdb",
		{"-5", Number}:                      "-5",
		{"-1.5e+3", Number}:                 "-1.5e+3",
		{"-1+A1", Number}:                   `"'-1+A1"`,
		{"=A1", Bool}:                       "'=A1",
		{"=A1", Time}:                       "'=A1",
		{"true", Bool}:                      "true",
		{"2026-01-02T03:04:05+08:00", Time}: "2026-01-02T03:04:05+08:00",
		{"unused", Blank}:                   "",
	} {
		assert.Equal(t, "\ufeff'=h\r\n"+want+"\r\n", string(written(t, NewCSV, []string{"=h"}, []Cell{cell})), "%q", cell.Text)
	}
}

func TestCSVDoesNotContinueANegativeNumberIntoAFormula(t *testing.T) {
	assert.Equal(t, "\ufeff-5,\"1+A1\"\r\n", string(written(t, NewCSV, nil, []Cell{{"-5", Number}, {Text: "1+A1"}})))
}

func TestCSVTextIsNoFormulaWithAnySeparator(t *testing.T) {
	require.NoError(t, quick.Check(func(a, b awkward) bool {
		text := string(written(t, NewCSV, nil, textCells([]string{string(a), string(b)})))[len("\ufeff"):]
		records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		require.NoError(t, err)
		bare := strings.NewReplacer("'", "", "\r", "")
		require.Equal(t, bare.Replace(string(a)+"|"+string(b)), bare.Replace(strings.Join(records[0], "|")))
		// The worst reader splits at every break and drops every quote.
		starts := slices.Concat(strings.FieldsFunc(strings.ReplaceAll(text, `"`, ""), isCellBreak)[1:], records[0])
		for _, cell := range starts {
			if first := []rune(strings.TrimSpace(cell) + "x")[0]; strings.ContainsRune("=+-@＝", first) {
				return false
			}
		}
		return true
	}, seeded(5000)))
}

func TestXLSXCells(t *testing.T) {
	text, number := excelize.CellTypeInlineString, excelize.CellTypeUnset
	for _, c := range []struct {
		cell  Cell
		shown string
		as    excelize.CellType
	}{
		{Cell{Text: "=1+1"}, "=1+1", text},
		{Cell{Text: " 007 "}, " 007 ", text},
		{Cell{Text: "a\x01<&>_x0041_"}, "a\x01<&>_x0041_", text},
		{Cell{"-5", Number}, "-5", number},
		{Cell{"1.25", Number}, "1.25", number},
		{Cell{"999999999999999", Number}, "999999999999999", number},
		{Cell{"-9007199254740993", Number}, "-9007199254740993", text},
		{Cell{"1e999", Number}, "1e999", text},
		{Cell{"1</v><f>A1</f>", Number}, "1</v><f>A1</f>", text},
		{Cell{"true", Bool}, "TRUE", excelize.CellTypeBool},
		{Cell{"false", Bool}, "FALSE", excelize.CellTypeBool},
		{Cell{"2026-01-02T03:04:05+08:00", Time}, "2026-01-01 19:04:05", number},
		{Cell{"0001-01-01T00:00:00Z", Time}, "0001-01-01T00:00:00Z", text},
		{Cell{"unused", Blank}, "", excelize.CellTypeUnset},
	} {
		book := opened(t, written(t, NewXLSX, []string{"a"}, append(make([]Cell, 27), c.cell)))
		shown, err := book.GetCellValue("Sheet1", "AB2")
		require.NoError(t, err)
		as, err := book.GetCellType("Sheet1", "AB2")
		require.NoError(t, err)
		formula, err := book.GetCellFormula("Sheet1", "AB2")
		require.NoError(t, err)
		assert.Equal(t, []any{c.shown, c.as, ""}, []any{shown, as, formula})
	}
}

func TestXLSXTextSurvives(t *testing.T) {
	require.NoError(t, quick.Check(func(texts [50]awkward) bool {
		var want []string
		for _, text := range texts {
			want = append(want, string(text))
		}
		return assert.Equal(t, []Row{{1, want}}, mustRead(t, written(t, NewXLSX, nil, textCells(want))))
	}, seeded(200)))
}

func TestXLSXCutsLongText(t *testing.T) {
	fits := strings.Repeat("龍", cellUnits)
	cells := mustRead(t, written(t, NewXLSX, nil, textCells([]string{fits, fits + "x", strings.Repeat("😀", cellUnits)})))[0].Cells
	assert.Equal(t, fits, cells[0])
	for _, cut := range cells[1:] {
		assert.True(t, strings.HasSuffix(cut, cutMarker))
		assert.Contains(t, []int{cellUnits - 1, cellUnits}, len(utf16.Encode([]rune(cut))))
	}
}

func TestXLSXContinuesOnANewSheet(t *testing.T) {
	small := func(out io.Writer, header []string) Writer {
		w, _ := NewXLSX(out, header).(*xlsxWriter)
		w.rowsPerSheet = 3
		return w
	}
	for count, want := range map[int][][][]string{
		0: {{{"n"}}},
		2: {{{"n"}, {"0"}, {"1"}}},
		3: {{{"n"}, {"0"}, {"1"}}, {{"n"}, {"2"}}},
	} {
		var rows [][]Cell
		for n := range count {
			rows = append(rows, []Cell{{strconv.Itoa(n), Number}})
		}
		book := opened(t, written(t, small, []string{"n"}, rows...))
		var got [][][]string
		for _, name := range book.GetSheetList() {
			sheet, err := book.GetRows(name)
			require.NoError(t, err)
			got = append(got, sheet)
		}
		assert.Equal(t, want, got)
	}
}

var errBroken = errors.New("broken")

type broken struct{}

func (broken) Write([]byte) (int, error) { return 0, errBroken }

func TestWritersStreamAndReportAFailedOutput(t *testing.T) {
	for _, open := range []format{NewCSV, NewXLSX} {
		w := open(broken{}, []string{"n"})
		var err error
		for n := 0; err == nil && n < 100_000; n++ {
			err = w.Write([]Cell{{strconv.Itoa(n), Number}})
		}
		require.ErrorIs(t, err, errBroken)
		require.ErrorIs(t, w.Finish(), errBroken)
		require.ErrorIs(t, open(broken{}, nil).Finish(), errBroken)
	}
}

func TestCloseWritesNothing(t *testing.T) {
	for _, open := range []format{NewCSV, NewXLSX} {
		var out bytes.Buffer
		w := open(&out, []string{"n"})
		require.NoError(t, w.Write([]Cell{{Text: "a"}}))
		require.NoError(t, w.Close())
		assert.Zero(t, out.Len())
	}
}

func BenchmarkWrite(b *testing.B) {
	for name, open := range map[string]format{"csv": NewCSV, "xlsx": NewXLSX} {
		b.Run(name, func(b *testing.B) {
			w := open(io.Discard, nil)
			row := []Cell{{Text: "0194260b-5d1c-7c3e-9a57-3f2d8e6b41a0"}, {Text: "龍 the bold"}, {"-125", Number}, {"2026-01-02T03:04:05Z", Time}}
			for b.Loop() {
				if err := w.Write(row); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
