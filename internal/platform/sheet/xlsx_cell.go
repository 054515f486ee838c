package sheet

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

const (
	exactDigits  = 15    // Excel turns the digits past these into zeros.
	cellUnits    = 32767 // Excel counts text in UTF-16.
	cutMarker    = "…[cut]"
	unixEpochDay = 25569 // 1 January 1970 as Excel numbers days.
	firstDay     = 61    // 1 March 1900: before it, programs disagree about the numbers.
	lastDay      = 2958465
)

// appendXLSXValue completes a <c> element whose start tag is still open.
func appendXLSXValue(line []byte, cell Cell, textStyle string) []byte {
	switch {
	case cell.Kind == Time:
		if day, ok := serialDay(cell.Text); ok {
			return append(strconv.AppendFloat(append(line, styleTime+"><v>"...), day, 'f', -1, 64), "</v></c>"...)
		}
	case !cell.fits():
	case cell.Kind == Bool && cell.Text == "true":
		return append(line, ` t="b"><v>1</v></c>`...)
	case cell.Kind == Bool:
		return append(line, ` t="b"><v>0</v></c>`...)
	default:
		if style, ok := numberStyle(cell.Text); ok {
			return append(append(append(append(line, style...), "><v>"...), cell.Text...), "</v></c>"...)
		}
	}
	line = append(append(line, textStyle...), ` t="inlineStr"><is><t`...)
	if len(strings.TrimSpace(cell.Text)) < len(cell.Text) || strings.Contains(cell.Text, "\n") {
		line = append(line, ` xml:space="preserve"`...)
	}
	return append(appendEscaped(append(line, '>'), cutToCell(cell.Text)), "</t></is></c>"...)
}

// numberStyle reports whether Excel can hold a decimal literal without losing a whole digit, and how to show it.
func numberStyle(literal string) (style string, ok bool) {
	digits := strings.TrimPrefix(literal, "-")
	rest, _ := cutDigits(digits)
	switch {
	case len(digits)-len(rest) > exactDigits:
		return "", false
	case rest == "":
		return styleInteger, true
	}
	value, err := strconv.ParseFloat(literal, 64)
	return "", err == nil && math.Abs(value) < 1e308
}

func serialDay(text string) (float64, bool) {
	at, err := time.Parse(time.RFC3339, text)
	day := float64(at.UnixMilli())/float64(24*time.Hour/time.Millisecond) + unixEpochDay
	return day, err == nil && firstDay <= day && day < lastDay+1
}

func cutToCell(text string) string {
	if len(text) <= cellUnits {
		return text
	}
	room, units, end := cellUnits-len([]rune(cutMarker)), 0, 0
	for i, r := range text {
		if units <= room {
			end = i
		}
		if units += utf16.RuneLen(r); units > cellUnits {
			return text[:end] + cutMarker
		}
	}
	return text
}

// appendEscaped writes what XML forbids as _xHHHH_, which spreadsheets turn back.
func appendEscaped(line []byte, text string) []byte {
	for i, r := range text {
		switch {
		case r == '&':
			line = append(line, "&amp;"...)
		case r == '<':
			line = append(line, "&lt;"...)
		case r == '>':
			line = append(line, "&gt;"...)
		case r == '\r':
			line = append(line, "&#13;"...)
		case r < ' ' && r != '\t' && r != '\n', r == 0xfffe, r == 0xffff, r == '_' && opensEscape(text[i:]):
			line = fmt.Appendf(line, "_x%04X_", r)
		case r <= '~':
			line = append(line, byte(r))
		default:
			line = append(line, string(r)...)
		}
	}
	return line
}

// opensEscape reports whether text begins with _xHHHH. An escape that follows would supply the closing underscore.
func opensEscape(text string) bool {
	return len(text) > len("_xHHHH") && strings.HasPrefix(text, "_x") && strings.Trim(text[2:6], "0123456789abcdefABCDEF") == ""
}

// unescape undoes the _xHHHH_ form.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	plain := make([]byte, 0, len(text))
	for text != "" {
		if opensEscape(text) && text[6] == '_' {
			code, _ := strconv.ParseUint(text[2:6], 16, 16)
			plain, text = append(plain, string(rune(code))...), text[7:]
		} else {
			plain, text = append(plain, text[0]), text[1:]
		}
	}
	return string(plain)
}
