package table_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/table"
)

// thing is a row of the model. Its note can be NULL.
type thing struct {
	id, amount int
	name       string
	note       *string
	at         time.Time
}

// condition is a filter, and what it should mean.
type condition struct {
	filter string
	holds  func(thing) bool
}

type dice struct {
	*rand.Rand
	zone *time.Location
}

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) text() (text string) {
	for range d.IntN(3) {
		text += oneOf(d, "a", "A", "ö", "Ö", "Я", "я", "真", "😀", "%", "_", `\`, ":", ",", "'", `"`, " ", "+", "&")
	}
	return text
}

// instant lies on or beside a half hour of the days on which New York's clocks go forward.
func (d dice) instant() time.Time {
	return time.Date(2027, 3, 13, 0, 30*d.IntN(3*48), 0, 1000*oneOf(d, -1, 0, 0, 1), d.zone)
}

func (d dice) day() time.Time { return time.Date(2027, 3, 13+d.IntN(3), 0, 0, 0, 0, d.zone) }

func (d dice) condition() condition {
	op := oneOf(d, "eq", "ne", "lt", "lte", "gt", "gte")
	meets := func(order int) bool {
		return map[string]bool{"eq": order == 0, "ne": order != 0, "lt": order < 0, "lte": order <= 0, "gt": order > 0, "gte": order >= 0}[op]
	}
	text, number, instant, day, lower := d.text(), d.IntN(7)-3, d.instant(), d.day(), strings.ToLower
	written := oneOf(d, instant.UTC().Format(time.RFC3339Nano), instant.In(time.FixedZone("", 19800)).Format(time.RFC3339Nano),
		instant.Format("2006-01-02 15:04:05.999999"), instant.Format("2006-01-02 15:04:05.999999 -07:00"))
	names := strings.Split(text+","+d.text(), ",")
	onDay := func(row thing, day time.Time) int {
		return cmp.Compare(row.at.Format(time.DateOnly), day.Format(time.DateOnly))
	}
	return oneOf(d,
		condition{"name:" + op + ":" + text, func(row thing) bool { return meets(cmp.Compare(lower(row.name), lower(text))) }},
		condition{"name:prefix:" + text, func(row thing) bool { return strings.HasPrefix(lower(row.name), lower(text)) }},
		condition{"name:contains:" + text, func(row thing) bool { return strings.Contains(lower(row.name), lower(text)) }},
		condition{"name:in:" + strings.Join(names, ","), func(row thing) bool {
			return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), row.name) })
		}},
		condition{"note:" + op + ":" + text, func(row thing) bool {
			return row.note == nil && op == "ne" || row.note != nil && meets(cmp.Compare(*row.note, text))
		}},
		condition{"note:prefix:" + text, func(row thing) bool { return row.note != nil && strings.HasPrefix(*row.note, text) }},
		condition{"note:contains:" + text, func(row thing) bool { return row.note != nil && strings.Contains(lower(*row.note), lower(text)) }},
		condition{fmt.Sprint("note:null:", number > 0), func(row thing) bool { return (row.note == nil) == (number > 0) }},
		condition{fmt.Sprint("amount:", op, ":", number), func(row thing) bool { return meets(cmp.Compare(row.amount, number)) }},
		condition{fmt.Sprintf("amount:in:%d, 2", number), func(row thing) bool { return row.amount == number || row.amount == 2 }},
		condition{"at:" + op + ":" + written, func(row thing) bool { return meets(row.at.Compare(instant)) }},
		condition{"at:" + op + ":" + day.Format(time.DateOnly), func(row thing) bool { return meets(onDay(row, day)) }},
		condition{"at:in:" + day.Format(time.DateOnly) + "," + written, func(row thing) bool { return onDay(row, day) == 0 || row.at.Equal(instant) }},
	)
}

func TestFiltersSortsAndPagesAgreeWithAModel(t *testing.T) {
	g := apptest.New(t)
	g.Set("game/default", `{"timezone":"America/New_York"}`)
	g.Exec(`CREATE TABLE things (id bigint, amount bigint, name text, note text COLLATE "C", at timestamptz)`)
	g.App().Tables.Declare(table.Spec{Name: "things", From: "things", Sort: "id", Columns: []table.Column{
		table.Integer("id"), table.Integer("amount").Sorted(), table.Text("name").Caseless().Sorted(), table.Text("note"), table.Time("at").Sorted(),
	}})
	d, things := dice{rand.New(rand.NewPCG(1, 2)), g.App().Calendar.Zone()}, make([]thing, 150)
	for i := range things {
		row := thing{i, d.IntN(7) - 3, d.text(), oneOf(d, nil, new(d.text()), new(d.text())), oneOf(d, d.instant(), d.day(), d.day().Add(-time.Microsecond))}
		_, err := g.App().DB.Main.Exec(t.Context(), "INSERT INTO things VALUES ($1, $2, $3, $4, $5)", row.id, row.amount, row.name, row.note, row.at)
		require.NoError(t, err)
		things[i] = row
	}
	orders := map[string]func(a, b thing) int{
		"id":     func(thing, thing) int { return 0 },
		"amount": func(a, b thing) int { return cmp.Compare(a.amount, b.amount) },
		"name":   func(a, b thing) int { return cmp.Compare(strings.ToLower(a.name), strings.ToLower(b.name)) },
		"at":     func(a, b thing) int { return a.at.Compare(b.at) },
	}
	for range 300 {
		sign, sort, rows := oneOf(d, "", "-"), oneOf(d, "id", "amount", "name", "at"), slices.Clone(things)
		query := url.Values{"sort": {sign + sort}}
		for range 1 + d.IntN(2) {
			c := d.condition()
			query.Add("filter", c.filter)
			rows = slices.DeleteFunc(rows, func(row thing) bool { return !c.holds(row) })
		}
		if slices.SortStableFunc(rows, orders[sort]); sign == "-" {
			slices.Reverse(rows)
		}
		var want, found []string
		for _, row := range rows {
			want = append(want, strconv.Itoa(row.id))
		}
		query.Set("limit", strconv.Itoa(1+len(rows)/(1+d.IntN(4))))
		for more := true; more && len(found) <= len(things); more = query.Get("cursor") != "" {
			reply := g.Ops.Get("/ops/v1/tables/things?" + query.Encode()).OK()
			found = append(found, reply.Texts("rows.#.id")...)
			query.Set("cursor", reply.Text("next"))
		}
		require.Equal(t, want, found, "%q", query)
	}
	// A plus sign that is not escaped arrives as a space.
	assert.Equal(t, g.Ops.Table("things", "at:lt:2027-03-14T00:00:00Z").OK().Body, g.Ops.Get("/ops/v1/tables/things?filter=at:lt:2027-03-14T08:00:00+08:00").Body)
}
