package activity

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const storeAttempts = 8

// wholeCycle is the day of the row that is not a day's.
var wholeCycle = time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)

type address struct {
	group  int64
	player id.ID
	day    time.Time
}

// stored is a row as it was read. One that is not there has the version 0.
type stored struct {
	version, createdUs int64
	bot                bool
	rawData, rawMarks  []byte
}

// marks is what is kept beside the data.
type marks struct {
	// Keys has the client's timestamp of each, and the server's stamp from when it got its value.
	Keys       map[string][2]int64 `json:"keys"`
	Milestones []string            `json:"milestones,omitzero"`
}

// row is changed in memory, and stored only if nobody else has stored it meanwhile.
type row struct {
	in *Instance
	address
	stored

	data    map[string]input.Raw
	marks   marks
	changed bool
}

func (r *row) storedData() input.Raw {
	if r.version == 0 {
		return input.Raw("{}")
	}
	return r.rawData
}

func (r *row) decode() error {
	if r.data != nil {
		return nil
	}
	if r.data, r.marks.Keys = map[string]input.Raw{}, map[string][2]int64{}; r.version == 0 {
		return nil
	}
	return errors.Join(json.Unmarshal(r.rawData, &r.data), json.Unmarshal(r.rawMarks, &r.marks))
}

// set needs a row that has been decoded. A value that stays keeps its place among its equals.
func (r *row) set(key string, value input.Raw, timestamp, stamp int64) {
	if same(r.data[key], value) {
		stamp = r.marks.Keys[key][1]
	}
	r.data[key], r.marks.Keys[key], r.changed = value, [2]int64{timestamp, stamp}, true
}

// same looks past the spaces and the order of members, which jsonb does not keep.
func same(a, b input.Raw) bool {
	if bytes.Equal(a, b) || a == nil || jsontext.Value(a).Kind() == '0' {
		return bytes.Equal(a, b)
	}
	first, second := jsontext.Value(a).Clone(), jsontext.Value(b).Clone()
	return first.Canonicalize() == nil && second.Canonicalize() == nil && bytes.Equal(first, second)
}

// rowSet is the rows that one transaction reads and changes, each once.
type rowSet map[address]*row

func (set rowSet) want(in *Instance, at address) *row {
	if set[at] == nil {
		set[at] = &row{in: in, address: at}
	}
	return set[at]
}

func (set rowSet) read(ctx context.Context, q *db.Queries) error {
	rows := slices.Collect(maps.Values(set))
	found, err := q.ActivityRowsGet(ctx, db.ActivityRowsGetParams{
		Groups:  batch.Column(rows, func(r *row) int64 { return r.group }),
		Players: batch.Column(rows, func(r *row) id.ID { return r.player }),
		Days:    batch.Column(rows, func(r *row) time.Time { return r.day }),
	})
	for _, f := range found {
		rows[f.Position-1].stored = stored{f.Version, f.CreatedUs, f.Bot, f.Data, f.Marks}
	}
	for _, r := range rows {
		err = cmp.Or(err, r.decode())
	}
	if err != nil {
		return fmt.Errorf("read rows: %w", err)
	}
	return nil
}

// storeRows writes those that have changed, all or none.
func storeRows(ctx context.Context, q *db.Queries, rows iter.Seq[*row]) error {
	var all db.ActivityRowsStoreParams
	for r := range rows {
		if !r.changed {
			continue
		}
		data, dataErr := json.Marshal(r.data, jsontext.AllowDuplicateNames(true))
		marks, marksErr := json.Marshal(r.marks)
		if err := errors.Join(dataErr, marksErr); err != nil {
			return fmt.Errorf("encode a row: %w", err)
		}
		all.Groups, all.Players, all.Days = append(all.Groups, r.group), append(all.Players, r.player), append(all.Days, r.day)
		all.Activities, all.Cycles = append(all.Activities, r.in.Activity), append(all.Cycles, r.in.Cycle)
		all.Versions, all.CreatedUs, all.Bots = append(all.Versions, r.version), append(all.CreatedUs, r.createdUs), append(all.Bots, r.bot)
		if all.Data, all.Marks = append(all.Data, data), append(all.Marks, marks); r.in.logged() {
			all.Logged = append(all.Logged, r.group)
		}
	}
	if all.Logged = batch.Distinct(all.Logged); all.Groups == nil {
		return nil
	}
	if err := q.ActivityRowsStore(ctx, all); err != nil {
		return fmt.Errorf("store rows: %w", err)
	}
	return nil
}

func overtaken(err error) bool {
	_, violated := pg.Violation(err, "activity_rows_current")
	return violated
}

// untilCurrent runs a batch again, from its reads on, while another writer or a settlement overtakes it.
func untilCurrent[In, Out any](run func(context.Context, []In) ([]batch.Result[Out], error)) func(context.Context, []In) ([]batch.Result[Out], error) {
	return func(ctx context.Context, requests []In) (results []batch.Result[Out], err error) {
		for range storeAttempts {
			if results, err = run(ctx, requests); !overtaken(err) && !pg.Deadlocked(err) {
				return results, err
			}
		}
		return nil, fault.Retry(err)
	}
}
