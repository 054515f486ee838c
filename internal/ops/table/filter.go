package table

import (
	"slices"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// Filter is a condition on one column, written field:op:value.
type Filter struct{ Field, Op, Value string }

// ParseFilter splits a filter. The value may hold colons.
func ParseFilter(text string) Filter {
	field, rest, _ := strings.Cut(text, ":")
	op, value, _ := strings.Cut(rest, ":")
	return Filter{field, op, value}
}

func (f Filter) String() string { return f.Field + ":" + f.Op + ":" + f.Value }

// Ops returns the operators that the column can be filtered with.
func (c Column) Ops() []string {
	switch {
	case !c.Filterable:
		return nil
	case c.Type == TypeBool:
		return []string{"eq", "ne", "null"}
	case c.Values != nil:
		return []string{"eq", "ne", "in", "null"}
	case c.Type == TypeText:
		return []string{"eq", "ne", "prefix", "contains", "in", "lt", "lte", "gt", "gte", "null"}
	default:
		return []string{"eq", "ne", "in", "lt", "lte", "gt", "gte", "null"}
	}
}

// condition returns the SQL of a filter.
func (s *statement) condition(column Column, f Filter) (string, error) {
	switch {
	case !column.Filterable:
		return "", fault.Field("", "%s cannot be filtered", column.Name)
	case !slices.Contains(column.Ops(), f.Op):
		return "", fault.Field("", "expected %s:OP:VALUE, where OP is one of %s", column.Name, strings.Join(column.Ops(), ", "))
	case f.Op == "null":
		return isNull(column, f.Value)
	case f.Op == "in":
		return s.isIn(column, strings.Split(f.Value, ","))
	}
	if day, ok := column.wholeDay(f.Value); ok {
		return s.compareDay(column, f.Op, day), nil
	}
	value, err := column.parse(f.Value, s.zone)
	return s.compare(column, f.Op, value), err
}

func (s *statement) compare(column Column, op, value string) string {
	escaped := strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(value)
	switch subject := column.comparable(column.sql); op {
	case "contains":
		return "(" + column.sql + ") COLLATE letter_case ILIKE " + s.bind("%"+escaped+"%", "text")
	case "prefix":
		return subject + " LIKE " + column.comparable(s.bind(escaped+"%", "text"))
	default:
		operator := map[string]string{"eq": "=", "ne": "IS DISTINCT FROM", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}[op]
		return subject + " " + operator + " " + column.comparable(s.bind(value, column.Type.sqlType()))
	}
}

func isNull(column Column, value string) (string, error) {
	switch value {
	case "", "true":
		return "(" + column.sql + ") IS NULL", nil
	case "false":
		return "(" + column.sql + ") IS NOT NULL", nil
	}
	return "", fault.Field("", "expected %s:null:true or %[1]s:null:false", column.Name)
}

func (s *statement) isIn(column Column, texts []string) (string, error) {
	if s.listed += len(texts); s.listed > input.MaxItems {
		return "", input.TooManyItems(input.MaxItems)
	}
	var values, alternatives []string
	for _, text := range texts {
		if day, ok := column.wholeDay(text); ok {
			alternatives = append(alternatives, s.compareDay(column, "eq", day))
			continue
		}
		value, err := column.parse(strings.TrimSpace(text), s.zone)
		if err != nil {
			return "", err
		}
		values = append(values, column.comparable(s.bind(value, column.Type.sqlType())))
	}
	if values != nil {
		alternatives = append(alternatives, column.comparable(column.sql)+" IN ("+strings.Join(values, ", ")+")")
	}
	return "(" + strings.Join(alternatives, " OR ") + ")", nil
}

// wholeDay reads a date that stands where a time could. The year 1 can begin before PostgreSQL's calendar does.
func (c Column) wholeDay(text string) (time.Time, bool) {
	day, err := time.Parse(time.DateOnly, strings.TrimSpace(text))
	return day, c.Type == TypeTime && err == nil && day.Year() > 1
}

// compareDay compares times with a whole day, so that "up to the 2nd" includes the 2nd.
func (s *statement) compareDay(column Column, op string, day time.Time) string {
	start := clock.DayStart(day, s.zone).Format(time.RFC3339)
	end := clock.DayStart(day.AddDate(0, 0, 1), s.zone).Format(time.RFC3339)
	switch op {
	case "lt", "gte":
		return s.compare(column, op, start)
	case "lte":
		return s.compare(column, "lt", end)
	case "gt":
		return s.compare(column, "gte", end)
	}
	within := "(" + s.compare(column, "gte", start) + " AND " + s.compare(column, "lt", end) + ")"
	if op == "ne" {
		return within + " IS NOT TRUE"
	}
	return within
}
