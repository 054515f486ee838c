package social_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

// Every cap of the model is this small, so that most of them are met.
const limit = 2

// relation holds pairs of players' ids.
type relation map[[2]string]bool

func (r relation) has(a, b string) bool { return r[[2]string{a, b}] }
func (r relation) add(a, b string)      { r[[2]string{a, b}] = true }
func (r relation) drop(a, b string)     { delete(r, [2]string{a, b}) }

func (r relation) from(player string) []string { return r.others(player, 0) }
func (r relation) to(player string) []string   { return r.others(player, 1) }

func (r relation) others(player string, side int) (others []string) {
	for pair := range r {
		if pair[side] == player {
			others = append(others, pair[1-side])
		}
	}
	slices.Sort(others)
	return others
}

// model's deeds return the outcome that the server must give.
type model struct{ friends, requests, blocks, likedToday, likes relation }

func (m model) ask(a, b string) string {
	switch {
	case m.friends.has(a, b) || m.requests.has(a, b):
	case m.requests.has(b, a):
		return m.accept(a, b)
	case m.blocks.has(a, b):
		return "409 blocked_by_you"
	case len(m.friends.from(a)) == limit:
		return "409 too_many_friends"
	case len(m.requests.from(a)) == limit:
		return "409 too_many_requests_sent"
	case m.blocks.has(b, a) || len(m.requests.to(b)) == limit || len(m.friends.from(b)) == limit:
		return "409 not_accepting"
	default:
		m.requests.add(a, b)
	}
	return "200"
}

func (m model) accept(a, b string) string {
	switch {
	case m.friends.has(a, b):
	case !m.requests.has(b, a):
		return "404 request_not_found"
	case len(m.friends.from(a)) == limit:
		return "409 too_many_friends"
	case len(m.friends.from(b)) == limit:
		return "409 not_accepting"
	default:
		m.requests.drop(b, a)
		m.friends.add(a, b)
		m.friends.add(b, a)
	}
	return "200"
}

func (m model) remove(a, b string) string {
	for _, r := range []relation{m.friends, m.requests} {
		r.drop(a, b)
		r.drop(b, a)
	}
	return "200"
}

func (m model) block(a, b string) string {
	if !m.blocks.has(a, b) && len(m.blocks.from(a)) == limit {
		return "409 too_many_blocks"
	}
	m.blocks.add(a, b)
	return m.remove(a, b)
}

func (m model) unblock(a, b string) string {
	m.blocks.drop(a, b)
	return "200"
}

func (m model) like(a, b string) string {
	switch {
	case m.likedToday.has(a, b):
	case m.blocks.has(a, b):
		return "409 blocked_by_you"
	case len(m.likedToday.from(a)) == limit:
		return "409 too_many_likes"
	default:
		if m.likedToday.add(a, b); !m.blocks.has(b, a) {
			m.likes.add(a, b)
		}
	}
	return "200"
}

func TestRelationsFollowAModel(t *testing.T) {
	g := apptest.New(t)
	g.Set("social/default", `{"maxFriends":2,"maxRequests":2,"maxBlocks":2,"likesADay":2}`)
	players, random := g.Players(5), rand.New(rand.NewPCG(3, 4))
	m := model{relation{}, relation{}, relation{}, relation{}, relation{}}
	type deed struct {
		real    func(p, other apptest.Player) apptest.Reply
		modeled func(a, b string) string
	}
	deeds := slices.Concat(
		slices.Repeat([]deed{{ask, m.ask}, {ask, m.ask}, {accept, m.accept}, {unblock, m.unblock}}, 2),
		[]deed{{remove, m.remove}, {block, m.block}, {like, m.like}, {like, m.like}},
	)
	for step := 1; step <= 400; step++ {
		order, next := random.Perm(len(players)), deeds[random.IntN(len(deeds))]
		p, other := players[order[0]], players[order[1]]
		require.Equal(t, next.modeled(p.ID, other.ID), next.real(p, other).Outcome(), "step %d", step)
		if step%10 == 0 {
			fans := slices.DeleteFunc(m.likes.to(p.ID), func(fan string) bool { return m.blocks.has(p.ID, fan) })
			require.Equal(t,
				[][]string{m.friends.from(p.ID), m.requests.to(p.ID), m.requests.from(p.ID), m.blocks.from(p.ID)},
				[][]string{friends(p), incoming(p), outgoing(p), blocked(p)}, "step %d", step)
			require.ElementsMatch(t, fans, p.Get("/v1/inbox").OK().Texts("items.0.data.likers.#.id"), "step %d", step)
		}
		if step%100 == 0 {
			g.Advance("24h")
			clear(m.likedToday)
		}
	}
}
