package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/page"
)

// Selection says which rows of which table, in what order.
type Selection struct {
	Name   string   `json:"name"`
	Filter []string `json:"filter,omitzero" maxItems:"20" doc:"field:op:value, where op is eq, ne, lt, lte, gt, gte, in, prefix, contains or null. Rows meet them all."`
	Sort   string   `json:"sort,omitzero" doc:"A sortable field, after a minus for descending order."`
}

// statement is a selection on its way to SQL.
type statement struct {
	spec      *Spec
	columns   []Column
	zone      *time.Location
	now       time.Time
	timeLimit time.Duration

	sort string
	// order is the sorted column and then the key, all in one direction, so that one index serves both.
	order      []Column
	conditions []string
	values     []string
	// listed counts the values of all its in filters.
	listed int
}

// position is what a cursor holds: the order that it is for, and the last row's place in that.
type position struct {
	Sort  string   `json:"s"`
	After []string `json:"a"`
}

func (r *Registry) prepare(actor staff.Actor, selection Selection) (*statement, error) {
	spec, err := r.Find(actor, selection.Name)
	if err != nil {
		return nil, err
	}
	s := &statement{
		spec: spec, columns: spec.Visible(actor), zone: r.Zone(), now: r.clock.Now(), timeLimit: r.TimeLimit, sort: cmp.Or(selection.Sort, spec.Sort),
	}
	if spec.Where != "" {
		s.require("(" + spec.Where + ")")
	}
	for _, text := range selection.Filter {
		filter, condition := ParseFilter(text), ""
		if filter.Field == "" {
			return nil, fault.Field("filter", "expected field:op:value")
		}
		column, err := spec.named(actor, filter.Field)
		if err == nil {
			condition, err = s.condition(column, filter)
		}
		if err != nil {
			return nil, fault.Under("filter", err)
		}
		s.require(condition)
	}
	sorted, err := spec.named(actor, strings.TrimPrefix(s.sort, "-"))
	if err == nil && !sorted.Sortable {
		err = fault.Field("", "%s cannot be sorted by", sorted.Name)
	}
	s.order = []Column{sorted}
	for _, name := range spec.Key {
		if name != sorted.Name {
			s.order = append(s.order, spec.Columns[spec.index(name)])
		}
	}
	return s, fault.Under("sort", err)
}

func (s *statement) require(condition string) { s.conditions = append(s.conditions, condition) }

// bind returns the SQL that stands for a value.
func (s *statement) bind(value, sqlType string) string {
	s.values = append(s.values, value)
	return "$" + strconv.Itoa(len(s.values)) + "::" + sqlType
}

// after returns the statement for the rows that follow a position.
func (s statement) after(p position) (*statement, error) {
	if p.Sort == "" && p.After == nil {
		return &s, nil
	}
	if p.Sort != s.sort || len(p.After) != len(s.order) {
		return nil, page.BadCursor()
	}
	s.conditions, s.values = slices.Clone(s.conditions), slices.Clone(s.values)
	var subjects, values []string
	for i, column := range s.order {
		column.Values = nil // A stored value need not be a declared one.
		value, err := column.parse(p.After[i], time.UTC)
		if err != nil {
			return nil, page.BadCursor()
		}
		subjects = append(subjects, column.comparable(column.sql))
		values = append(values, column.comparable(s.bind(value, column.Type.sqlType())))
	}
	operator := ">"
	if s.descending() {
		operator = "<"
	}
	s.require(fmt.Sprintf("(%s) %s (%s)", strings.Join(subjects, ", "), operator, strings.Join(values, ", ")))
	return &s, nil
}

func (s *statement) descending() bool { return strings.HasPrefix(s.sort, "-") }

func (s *statement) positionOf(row []Cell) position {
	p := position{Sort: s.sort}
	for _, ordered := range s.order {
		p.After = append(p.After, row[slices.IndexFunc(s.columns, func(c Column) bool { return c.Name == ordered.Name })].Text)
	}
	return p
}

// sql returns the statement's text and its parameters.
func (s statement) sql(limit int32) (string, []string) {
	var selected, order []string
	for i, column := range s.columns {
		sqlType := column.Type.sqlType()
		if column.Type == TypeJSON {
			sqlType = "text"
		}
		// Named, or ORDER BY would take a column of the table for the converted one of the same name.
		selected = append(selected, "("+column.sql+")::"+sqlType+" AS c"+strconv.Itoa(i))
	}
	for _, column := range s.order {
		if order = append(order, column.comparable(column.sql)); s.descending() {
			order[len(order)-1] += " DESC"
		}
	}
	text := fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT %d", strings.Join(selected, ", "), s.spec.From,
		cmp.Or(strings.Join(s.conditions, " AND "), "true"), strings.Join(order, ", "), limit)
	if strings.Contains(text, "@now") {
		s.values = slices.Clone(s.values)
		text = strings.ReplaceAll(text, "@now", s.bind(s.now.Format(time.RFC3339Nano), "timestamptz"))
	}
	return text, s.values
}
