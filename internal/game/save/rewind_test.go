package save_test

import (
	"math/bits"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

func sum(amounts []string) (total int) {
	for _, amount := range amounts {
		n, _ := strconv.Atoi(amount)
		total += n
	}
	return total
}

func TestRestoresNeitherLoseNorDoubleGoods(t *testing.T) {
	g := apptest.New(t)
	g.Set("resource/potion", `{"held":"client"}`)
	g.Set("save-history/default", `{"interval":"0s","recent":100}`)
	apptest.Concurrently(3, func(seed int) int {
		p, random := g.Player(), rand.New(rand.NewPCG(4, uint64(seed)))
		put(p, "k", "0", 1).OK()
		// Each grant is one bit, so that two mistakes cannot cancel out. held has a value for each version.
		granted, held := 0, []int{0}
		for step := range 50 {
			version := len(held)
			waiting := p.Get("/v1/deliveries")
			before := sum(waiting.Texts("deliveries.#.amount"))
			require.Equal(t, granted, held[version-1]+before, "seed %d, step %d", seed, step)
			switch earlier := random.IntN(version); random.IntN(6) {
			case 0:
				g.Grant(p, `[{"resource":"potion","amount":`+strconv.Itoa(granted+1)+`}]`)
				granted += granted + 1
			case 1, 2:
				value, taken := held[version-1], "[]"
				for _, delivery := range gjson.Get(waiting.Body, "deliveries").Array() {
					if random.IntN(3) > 0 {
						value += int(delivery.Get("amount").Int())
						taken = gjson.Get("["+taken+","+delivery.Get("id").Raw+"]", "@flatten").Raw
					}
				}
				p.Put("/v1/saves", `{"entries":[{"key":"k","value":%d,"timestamp":%d,"expectedVersion":%d,"deliveries":%s}]}`, value, step+2, version, taken).
					Has("results.0.status", `"applied"`)
				held = append(held, value)
			case 3:
				g.Ops.Keyed().Put(savePath(p, "k"), `{"value":%d,"basedOn":%d}`, held[earlier], earlier+1).OK()
				held = append(held, held[earlier])
			default:
				restore(g.Ops, p, "k", earlier+1).Has("deliveries", "%d", bits.OnesCount(uint(held[version-1]&^held[earlier])))
				held = append(held, held[earlier])
				p.Get("/v1/saves").Has("entries.0.value", "%d", held[earlier])
			}
		}
		return granted
	})

	// Goods that were offered again go into another key or come back with their version, never both.
	for range 5 {
		p := g.Player()
		g.Grant(p, `[{"resource":"potion","amount":1}]`)
		delivery := p.Get("/v1/deliveries").Text("deliveries.0.id")
		take := func(key string) apptest.Reply {
			return p.Put("/v1/saves", `{"entries":[{"key":%q,"value":1,"timestamp":2,"deliveries":[%q]}]}`, key, delivery)
		}
		put(p, "k", "0", 1).OK()
		take("k").OK()
		restore(g.Ops, p, "k", 1).Has("deliveries", "1")
		replies := apptest.Concurrently(2, func(i int) apptest.Reply {
			if i == 0 {
				return take("other")
			}
			return restore(g.Ops, p, "k", 2)
		})
		assert.Equal(t, map[string]int{"200": 1, "409 delivery_acknowledged": 1}, apptest.Tally(replies))
		assert.Equal(t, 1, sum(p.Get("/v1/saves").Texts("entries.#.value")))
	}
}
