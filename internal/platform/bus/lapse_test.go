package bus

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/rds/redistest"
)

// acquainted returns two processes, of which the second has heard from the first.
func acquainted(t *testing.T) (server *redistest.Server, from, to *process) {
	t.Helper()
	server = redistest.Start(t)
	to, from = newProcess(t).join(server, "game"), newProcess(t).join(server, "game")
	from.notes.Publish(note{})
	to.await(1)
	eventually(t, func() bool { return redistest.Raw(server).DBSize(t.Context()).Val() == 2 })
	return server, from, to
}

func (p *process) awaitStage(stage Lapse) {
	p.t.Helper()
	eventually(p.t, func() bool {
		_, stages := p.told()
		return slices.Contains(stages, stage)
	})
}

func TestALapseIsReportedAndTheBusRecovers(t *testing.T) {
	t.Parallel()
	var cases sync.WaitGroup // They only wait, so they need not queue for a core as parallel tests do.
	for name, disturb := range map[string]func(server *redistest.Server, from, to *process){
		"kill": func(server *redistest.Server, _, to *process) {
			server.Kill()
			to.awaitStage(Began)
			to.awaitStage(Lasts)
			server.Revive()
		},
		"restart from a snapshot": func(server *redistest.Server, _, _ *process) {
			server.Save()
			server.Restart()
		},
		"flush": func(server *redistest.Server, _, _ *process) { server.Flush() },
		"stall": func(server *redistest.Server, _, to *process) {
			defer server.Stall()()
			to.awaitStage(Began)
		},
		"dropped parcel": func(server *redistest.Server, from, to *process) {
			ctx := to.t.Context()
			require.NoError(to.t, redistest.Raw(server).Do(ctx, "ACL", "SETUSER", "default", "-publish").Err())
			from.notes.Publish(note{})
			link := from.bus.link.Load()
			eventually(to.t, func() bool {
				link.mu.Lock()
				defer link.mu.Unlock()
				return !link.lostAt.IsZero()
			})
			require.NoError(to.t, redistest.Raw(server).Do(ctx, "ACL", "SETUSER", "default", "+publish").Err())
		},
		"message that cannot be encoded": func(_ *redistest.Server, from, _ *process) { from.notes.Publish(note{Text: "\xff"}) },
	} {
		cases.Go(func() {
			t.Run(name, func(t *testing.T) {
				server, from, to := acquainted(t)
				disturb(server, from, to)
				to.awaitStage(Ended)
				eventually(t, func() bool {
					from.notes.Publish(note{Text: "again"})
					notes, _ := to.told()
					return slices.Contains(notes, note{Text: "again"})
				})
			})
		})
	}
	cases.Wait()
}

func TestThePeersDeathIsALapse(t *testing.T) {
	t.Parallel()
	_, from, to := acquainted(t)
	from.redis.Close()
	to.awaitStage(Began)
}

func TestACleanStopSendsAllAndIsNoLapse(t *testing.T) {
	t.Parallel()
	_, from, to := acquainted(t)
	for number := range 1000 {
		from.notes.Publish(note{Number: number})
	}
	from.unlink()
	to.await(1001)
	health := to.bus.link.Load().health
	eventually(t, func() bool {
		health.mu.Lock()
		defer health.mu.Unlock()
		return len(health.peers) == 0 && !health.lost
	})
	_, stages := to.told()
	assert.Empty(t, stages)
}

func TestAnUnreadableMessageIsALapseAndCostsNoOther(t *testing.T) {
	t.Parallel()
	server, _, to := acquainted(t)
	require.NoError(t, redistest.Raw(server).Publish(t.Context(), "game:bus", `{"from":"`+id.New().String()+
		`","number":1,"letters":[{"topic":"notes","payload":7},{"topic":"notes","payload":{"Text":"next"}}]}`).Err())
	assert.Equal(t, "next", to.await(2)[1].Text)
	to.awaitStage(Ended)
}

func TestWhatTheNumbersOfParcelsTell(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var stages []Lapse
		h := newHealth(func(stage Lapse) { stages = append(stages, stage) })
		after := func(wait time.Duration) []Lapse {
			stages = nil
			time.Sleep(wait)
			h.assess(time.Now())
			return stages
		}
		old, unlucky := id.New(), id.New()
		h.heard(parcel{From: old, Number: 500, LossAge: time.Hour.Microseconds()})
		assert.Empty(t, after(time.Second), "it lost something before this process listened")
		h.heard(parcel{From: unlucky, Number: 3, LossAge: 10})
		assert.Equal(t, []Lapse{Ended}, after(0), "its very first parcel was lost")
		assert.True(t, h.heard(parcel{From: old, Number: 502}))
		assert.False(t, h.heard(parcel{From: old, Number: 501}), "it is too late to be in order")
		assert.Equal(t, []Lapse{Ended}, after(0))

		assert.Equal(t, []Lapse{Began}, after(silentAfter+time.Second))
		assert.Equal(t, []Lapse{Lasts}, after(time.Second))
		assert.Equal(t, []Lapse{Ended}, after(forgetAfter), "the silent count as dead")
		assert.Empty(t, after(time.Second))
	})
}
