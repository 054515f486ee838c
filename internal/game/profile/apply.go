package profile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const (
	batchesAtOnce = 200
	bytesAtOnce   = 1 << 20
)

var errDeleted = errors.New("a player was deleted while their profile was being changed")

// written is a save that waits to be applied.
type written struct {
	Source
	player     id.ID
	batch      int64
	byOperator bool
	excerpt    string
}

type profile struct {
	State
	stored, changed bool
}

func (s *Service) applyAll(ctx context.Context) error {
	for more := true; more && !s.Extraction.Paused(settings.OnlyName); {
		var err error
		more, err = pg.InTxValue(ctx, s.frame.DB.Batch, func(tx *pg.Tx) (bool, error) { return s.applyNext(ctx, tx) })
		if pg.NoSuchPlayer(err) || errors.Is(err, errDeleted) {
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
	setting := s.Extraction.Only()
	profiles, err := readProfiles(ctx, q, setting, batch.Column(saves, func(w written) id.ID { return w.player }))
	if err != nil {
		return false, err
	}
	var sources []Source
	readings, news := make([]Reading, 0, len(saves)), news{now: s.frame.Clock.Now()}
	for i, w := range saves {
		p := profiles[w.player]
		if p == nil {
			continue
		}
		s.apply(p, w, &news)
		// The saves of one request are checked together, since an equation may span them.
		if sources = append(sources, w.Source); i+1 < len(saves) && saves[i+1].player == w.player && saves[i+1].batch == w.batch {
			continue
		}
		if !w.byOperator {
			readings = append(readings, Reading{w.player, sources, p.clone()})
		}
		sources, p.fresh = nil, 0
	}
	if err := s.store(ctx, q, profiles); err != nil {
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
		for i, player := range row.Players {
			saves = append(saves, written{Source{row.Keys[i], row.Versions[i]}, player, row.ID, row.ByOperator, string(row.Excerpts[i])})
		}
		slices.SortStableFunc(saves[len(saves)-len(row.Players):], func(a, b written) int { return id.Compare(a.player, b.player) })
		size += int(row.Size)
	}
	return saves, len(rows) == batchesAtOnce || size >= bytesAtOnce, nil
}

func readProfiles(ctx context.Context, q *db.Queries, setting *Extraction, players []id.ID) (map[id.ID]*profile, error) {
	slices.SortFunc(players, id.Compare)
	rows, err := q.ProfilesGet(ctx, slices.Compact(players))
	if err != nil {
		return nil, fmt.Errorf("read profiles: %w", err)
	}
	profiles := make(map[id.ID]*profile, len(rows))
	for _, row := range rows {
		state, outdated := readState(setting, row.Fields, row.Unreadable)
		profiles[row.PlayerID] = &profile{state, row.Fields != "", outdated}
	}
	return profiles, nil
}

func (s *Service) apply(p *profile, w written, news *news) {
	for name, value := range fieldsOf(w.excerpt) {
		field := p.setting.Field(name)
		if field == nil {
			continue
		}
		bit, before, unreadable := uint64(1)<<field.position, p.values[field.position], p.unreadable
		if p.fresh, p.unreadable = p.fresh|bit, p.unreadable&^bit; value == unreadableMark {
			value, p.unreadable = "", p.unreadable|bit
			s.unreadable.WithLabelValues(name).Inc()
		}
		if p.changed = p.changed || p.unreadable != unreadable; value != before {
			p.values[field.position], p.changed = value, true
			news.note(field, w, before, value)
		}
	}
}

func (s *Service) store(ctx context.Context, q *db.Queries, profiles map[id.ID]*profile) error {
	added := db.ProfilesInsertParams{Now: s.frame.Clock.Now()}
	updated := added
	for _, player := range slices.SortedFunc(maps.Keys(profiles), id.Compare) {
		p, rows := profiles[player], &added
		if !p.changed {
			continue
		} else if p.stored {
			rows = &updated
		}
		fields, unreadable := p.encode()
		rows.Players, rows.Fields, rows.Unreadable = append(rows.Players, player), append(rows.Fields, fields), append(rows.Unreadable, unreadable)
	}
	found, err := q.ProfilesUpdate(ctx, db.ProfilesUpdateParams{Players: updated.Players, Fields: updated.Fields, Unreadable: updated.Unreadable, Now: updated.Now})
	if err == nil && found < int64(len(updated.Players)) {
		return errDeleted
	} else if err == nil {
		err = q.ProfilesInsert(ctx, added)
	}
	if err != nil {
		return fmt.Errorf("store profiles: %w", err)
	}
	return nil
}
