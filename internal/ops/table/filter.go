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

func (s *statement) filter(column Column, f Filter) error {
	if !column.Filterable {
		return fault.Field("", "%s cannot be filtered", column.Name)
	}
	if !slices.Contains(column.Ops(), f.Op) {
		return fault.Field("", "expected %s:OP:VALUE, where OP is one of %s", column.Name, strings.Join(column.Ops(), ", "))
	}
	switch day, err := time.Parse(time.DateOnly, strings.TrimSpace(f.Value)); {
	case f.Op == "null":
		return s.filterNull(column, f.Value)
	case f.Op == "in":
		return s.filterIn(column, strings.Split(f.Value, ","))
	case column.Type == TypeTime && err == nil:
		return s.filterDay(column, f.Op, day)
	}
	return s.compare(column, f.Op, f.Value)
}

func (s *statement) compare(column Column, op, text string) error {
	value, err := column.parse(text, s.zone)
	if err != nil {
		return err
	}
	escaped := strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(value)
	switch subject := column.comparable(column.sql); op {
	case "contains":
		s.require("(" + column.sql + ") ILIKE " + s.bind("%"+escaped+"%", "text"))
	case "prefix":
		s.require(subject + " LIKE " + column.comparable(s.bind(escaped+"%", "text")))
	default:
		operator := map[string]string{"eq": "=", "ne": "IS DISTINCT FROM", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}[op]
		s.require(subject + " " + operator + " " + column.comparable(s.bind(value, column.Type.sqlType())))
	}
	return nil
}

func (s *statement) filterNull(column Column, value string) error {
	switch value {
	case "", "true":
		s.require("(" + column.sql + ") IS NULL")
	case "false":
		s.require("(" + column.sql + ") IS NOT NULL")
	default:
		return fault.Field("", "expected %s:null:true or %[1]s:null:false", column.Name)
	}
	return nil
}

func (s *statement) filterIn(column Column, texts []string) error {
	if len(texts) > input.MaxItems {
		return input.TooManyItems(input.MaxItems)
	}
	values := make([]string, len(texts))
	for i, text := range texts {
		value, err := column.parse(strings.TrimSpace(text), s.zone)
		if err != nil {
			return err
		}
		values[i] = column.comparable(s.bind(value, column.Type.sqlType()))
	}
	s.require(column.comparable(column.sql) + " IN (" + strings.Join(values, ", ") + ")")
	return nil
}

// filterDay compares times with a whole day, so that "up to the 2nd" includes the 2nd.
func (s *statement) filterDay(column Column, op string, day time.Time) error {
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
	if err := s.compare(column, "gte", start); err != nil {
		return err
	}
	if err := s.compare(column, "lt", end); err != nil || op == "eq" {
		return err
	}
	within := strings.Join(s.conditions[len(s.conditions)-2:], " AND ")
	s.conditions = append(s.conditions[:len(s.conditions)-2], "("+within+") IS NOT TRUE")
	return nil
}
