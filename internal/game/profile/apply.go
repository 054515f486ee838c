package profile

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const (
	batchesAtOnce = 200
	bytesAtOnce   = 1 << 20
)

// written is a save.Written as it is read back.
type written struct {
	Player     id.ID   `json:"player"`
	Key        string  `json:"key"`
	Version    int64   `json:"version"`
	ByOperator bool    `json:"byOperator"`
	Excerpt    excerpt `json:"excerpt"`

	batch int64
}

type profile struct {
	fields     Fields
	unreadable []string
	changed    bool
}

func (s *Service) applyAll(ctx context.Context) error {
	for more := true; more && !s.Extraction.Paused(settings.OnlyName); {
		var err error
		more, err = pg.InTxValue(ctx, s.frame.DB.Main, func(tx *pg.Tx) (bool, error) { return s.applyNext(ctx, tx) })
		if pg.NoSuchPlayer(err) {
			more = true // One was deleted meanwhile, and is left out the next time.
		} else if err != nil {
			return err
		}
	}
	return nil
}

// applyNext applies the oldest excerpts, and reports whether it left any. Those that come while it
// works wait for the next run, which so has more of each player's to put into one write.
func (s *Service) applyNext(ctx context.Context, tx *pg.Tx) (more bool, err error) {
	q := db.New(tx)
	saves, more, err := take(ctx, q)
	if err != nil || len(saves) == 0 {
		return false, err
	}
	profiles, err := readProfiles(ctx, q, batch.Distinct(batch.Column(saves, func(w written) id.ID { return w.Player })))
	if err != nil {
		return false, err
	}
	var (
		readings []Reading
		sources  []Source
	)
	extraction, news := s.Extraction.Only(), news{now: s.frame.Clock.Now()}
	for i, w := range saves {
		p := profiles[w.Player]
		if p == nil {
			continue
		}
		s.apply(extraction, p, w, &news)
		if w.ByOperator {
			continue
		}
		// The saves of one request are checked together, since an equation may span them.
		sources = append(sources, Source{w.Key, w.Version})
		if i+1 == len(saves) || saves[i+1].Player != w.Player || saves[i+1].batch != w.batch {
			readings, sources = append(readings, Reading{w.Player, sources, maps.Clone(p.fields), slices.Clone(p.unreadable)}), nil
		}
	}
	if err := s.store(ctx, q, extraction, profiles); err != nil {
		return false, err
	}
	if err := s.announce(ctx, tx, news); err != nil {
		return false, err
	}
	tx.OnCommit(func() { s.applied.Add(float64(len(saves))) })
	return more, s.Inspect(ctx, tx, readings)
}

func take(ctx context.Context, q *db.Queries) (saves []written, more bool, err error) {
	if err := q.ExtractionsLock(ctx); err != nil {
		return nil, false, fmt.Errorf("wait for another run: %w", err)
	}
	rows, err := q.ExtractionsTake(ctx, db.ExtractionsTakeParams{Most: batchesAtOnce, Bytes: bytesAtOnce})
	if err != nil {
		return nil, false, fmt.Errorf("take excerpts: %w", err)
	}
	size := 0
	for _, row := range rows {
		var some []written
		if err := json.Unmarshal(row.Excerpts, &some); err != nil {
			return nil, false, fmt.Errorf("decode the excerpts %d: %w", row.ID, err)
		}
		for i := range some {
			some[i].batch = row.ID
		}
		saves, size = append(saves, some...), size+len(row.Excerpts)
	}
	return saves, len(rows) == batchesAtOnce || size >= bytesAtOnce, nil
}

func readProfiles(ctx context.Context, q *db.Queries, players []id.ID) (map[id.ID]*profile, error) {
	rows, err := q.ProfilesGet(ctx, players)
	if err != nil {
		return nil, fmt.Errorf("read profiles: %w", err)
	}
	profiles := make(map[id.ID]*profile, len(rows))
	for _, row := range rows {
		p := &profile{fields: Fields{}, unreadable: strings.Fields(row.Unreadable)}
		if profiles[row.PlayerID] = p; row.Fields == nil {
			continue
		}
		if err := json.Unmarshal(row.Fields, &p.fields); err != nil {
			return nil, fmt.Errorf("decode the profile of %s: %w", row.PlayerID, err)
		}
	}
	return profiles, nil
}

func (s *Service) apply(extraction *Extraction, p *profile, w written, news *news) {
	for name, value := range w.Excerpt.Fields {
		field, before := extraction.Field(name), p.fields[name]
		if field == nil {
			continue
		}
		unreadable := slices.Contains(w.Excerpt.Unreadable, name)
		if unreadable {
			s.unreadable.WithLabelValues(name).Inc()
		}
		switch known := slices.Index(p.unreadable, name); {
		case unreadable && known < 0:
			p.unreadable, p.changed = append(p.unreadable, name), true
		case !unreadable && known >= 0:
			p.unreadable, p.changed = slices.Delete(p.unreadable, known, known+1), true
		}
		if jsontext.Value(value).Kind() == 'n' {
			value = nil
		}
		if bytes.Equal(before, value) {
			continue
		}
		if p.fields[name], p.changed = value, true; value == nil {
			delete(p.fields, name)
		}
		news.note(field, w, before, value)
	}
}

func (s *Service) store(ctx context.Context, q *db.Queries, extraction *Extraction, profiles map[id.ID]*profile) error {
	rows := db.ProfilesPutParams{Now: s.frame.Clock.Now()}
	dropped := func(name string) bool { return extraction.Field(name) == nil }
	for _, player := range slices.SortedFunc(maps.Keys(profiles), id.Compare) {
		p := profiles[player]
		held := len(p.fields)
		maps.DeleteFunc(p.fields, func(name string, _ input.Raw) bool { return dropped(name) })
		if !p.changed && len(p.fields) == held {
			continue
		}
		fields, err := json.Marshal(p.fields)
		if err != nil {
			return fmt.Errorf("encode the profile of %s: %w", player, err)
		}
		rows.Players, rows.Fields = append(rows.Players, player), append(rows.Fields, fields)
		rows.Unreadable = append(rows.Unreadable, strings.Join(slices.DeleteFunc(p.unreadable, dropped), " "))
	}
	if err := q.ProfilesPut(ctx, rows); err != nil {
		return fmt.Errorf("store profiles: %w", err)
	}
	return nil
}
