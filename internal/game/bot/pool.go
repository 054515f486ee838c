package bot

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/guildhall/guildhall/internal/platform/id"
)

// Pool is the bots, in the order of their ids.
type Pool struct{ all, vips []id.ID }

// PoolOf takes ids that are in order.
func PoolOf(bots []id.ID) Pool { return Pool{all: bots} }

// Random returns numbers that follow from a name and an index alone, so that a run can be repeated.
func Random(name string, index int64) *rand.Rand {
	sum := sha256.Sum256(fmt.Append(nil, name, " ", index))
	return rand.New(rand.NewPCG(binary.BigEndian.Uint64(sum[:]), binary.BigEndian.Uint64(sum[8:])))
}

// Has reports whether a player is a bot.
func (p Pool) Has(player id.ID) bool {
	_, found := slices.BinarySearchFunc(p.all, player, id.Compare)
	return found
}

// All returns every bot. Never change it.
func (p Pool) All() []id.ID { return p.all }

// Near returns the bots that joined closest to a time by their ids, count of them if there are so many.
func (p Pool) Near(joined time.Time, count int) Pool {
	from, _ := slices.BinarySearchFunc(p.all, joined, func(bot id.ID, joined time.Time) int { return bot.Time().Compare(joined) })
	to := from
	for to-from < min(count, len(p.all)) {
		if to == len(p.all) || from > 0 && joined.Sub(p.all[from-1].Time()) < p.all[to].Time().Sub(joined) {
			from--
		} else {
			to++
		}
	}
	return PoolOf(p.all[from:to])
}

// Pick returns up to count bots besides those that are taken. Of one pool, the same name gives the same
// ones in the same order.
func (p Pool) Pick(name string, count int, favourVIPs bool, taken ...id.ID) (picked []id.ID) {
	used, random := make(map[id.ID]bool, count+len(taken)), Random(name, 0)
	for _, player := range taken {
		used[player] = true
	}
	for len(picked) < count {
		point, wantsVIP := random.Float64(), random.IntN(4) > 0 && favourVIPs
		next, found := following(p.vips, point, used)
		if !wantsVIP || !found {
			if next, found = following(p.all, point, used); !found {
				break
			}
		}
		picked, used[next] = append(picked, next), true
	}
	return picked
}

func following(bots []id.ID, point float64, used map[id.ID]bool) (id.ID, bool) {
	for i := range bots {
		if next := bots[(int(point*float64(len(bots)))+i)%len(bots)]; !used[next] {
			return next, true
		}
	}
	return id.ID{}, false
}

// Empty reports whether there is no bot.
func (p Pool) Empty() bool { return len(p.all) == 0 }
