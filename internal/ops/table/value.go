package table

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// Cell is one value, written as a filter would name it.
type Cell struct {
	Text string
	Null bool
}

// sqlType is what a parameter of the type is cast to.
func (t Type) sqlType() string {
	switch t {
	case TypeID:
		return "uuid"
	case TypeSerial, TypeInteger:
		return "bigint"
	case TypeTime:
		return "timestamptz"
	default:
		return string(t)
	}
}

// parse checks a value that a caller wrote, and returns it in a form that PostgreSQL reads the same way.
func (c Column) parse(text string, zone *time.Location) (string, error) {
	trimmed := strings.TrimSpace(text)
	switch c.Type {
	case TypeID:
		parsed, err := id.Parse(trimmed)
		if err != nil {
			return "", fault.Field("", "%s: %v", c.Name, err)
		}
		return parsed.String(), nil
	case TypeSerial, TypeInteger:
		if number, ok := input.WholeNumber(trimmed); ok {
			return strconv.FormatInt(number, 10), nil
		}
		return "", fault.Field("", "%s: expected a whole number", c.Name)
	case TypeBool:
		if trimmed == "true" || trimmed == "false" {
			return trimmed, nil
		}
		return "", fault.Field("", "%s: expected true or false", c.Name)
	case TypeDate:
		if day, err := time.Parse(time.DateOnly, trimmed); err == nil && day.Year() > 0 {
			return trimmed, nil
		}
		return "", fault.Field("", "%s: expected a date such as 2027-01-02", c.Name)
	case TypeTime:
		instant, err := clock.ParseTime(trimmed, zone)
		if err != nil {
			return "", fault.Field("", "%s: %v", c.Name, err)
		}
		return instant.UTC().Format(time.RFC3339Nano), nil
	default:
		if c.Values != nil && !slices.Contains(c.Values, text) {
			return "", fault.Field("", "%s: expected one of %s", c.Name, strings.Join(c.Values, ", "))
		}
		return text, input.CheckText(text)
	}
}

// cellScanner receives a value of any column from pgx, without reflection.
type cellScanner struct{ cell *Cell }

func (s *cellScanner) set(text string, valid bool) error {
	if *s.cell = (Cell{Null: true}); valid {
		*s.cell = Cell{Text: text}
	}
	return nil
}

// ScanText implements pgtype.TextScanner.
func (s *cellScanner) ScanText(v pgtype.Text) error { return s.set(v.String, v.Valid) }

// ScanInt64 implements pgtype.Int64Scanner.
func (s *cellScanner) ScanInt64(v pgtype.Int8) error {
	return s.set(strconv.FormatInt(v.Int64, 10), v.Valid)
}

// ScanBool implements pgtype.BoolScanner.
func (s *cellScanner) ScanBool(v pgtype.Bool) error {
	return s.set(strconv.FormatBool(v.Bool), v.Valid)
}

// ScanUUID implements pgtype.UUIDScanner.
func (s *cellScanner) ScanUUID(v pgtype.UUID) error { return s.set(id.ID(v.Bytes).String(), v.Valid) }

// ScanDate implements pgtype.DateScanner.
func (s *cellScanner) ScanDate(v pgtype.Date) error {
	return s.set(v.Time.Format(time.DateOnly), v.Valid)
}

// ScanTimestamptz implements pgtype.TimestamptzScanner.
func (s *cellScanner) ScanTimestamptz(v pgtype.Timestamptz) error {
	return s.set(v.Time.UTC().Format(time.RFC3339Nano), v.Valid)
}
