package experiment_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestVariantsGetTheirConfigAndAreComparedOnRetention(t *testing.T) {
	g := apptest.New(t)
	g.Set("client-config/default", `{"values":{"price":10,"name":"base"}}`)
	g.Set("client-config/cheap", `{"values":{"price":5}}`)
	const variants = `"variants":[{"name":"control"},{"name":"cheap","weight":2,"clientConfig":"cheap"}]`
	g.Set("experiment/price", `{"startsAt":"2027-01-04T00:00:00Z","endsAt":"2027-01-06T00:00:00Z",`+variants+`}`)
	var cheap []apptest.Player
	for _, p := range g.Players(60) {
		if p.Get("/v1/config").Has("config.name", `"base"`).Text("config.price") == "5" {
			cheap = append(cheap, p)
		}
	}
	assert.InDelta(t, 40, len(cheap), 19)
	g.Pause("experiment/price")
	cheap[0].Get("/v1/config").Has("config.price", "10")
	g.Resume("experiment/price")

	// Only those who were told the lower price come back, which the rollup must see in the same variant.
	g.Advance("24h")
	for _, p := range cheap {
		p.Get("/v1/config").Has("config.price", "5")
	}
	g.Advance("144h")
	cheap[0].Get("/v1/config").Has("config.price", "10")
	g.Player()
	g.Advance("24h")
	g.RunJob("stats.roll-up")
	n := len(cheap)
	g.Ops.Get("/ops/v1/experiments").Has("experiments.0.variants.#.[value,players,d1.returned,d1.of,d7.returned,d30.of]",
		"%s", fmt.Sprintf(`[["control",%d,0,%[1]d,0,0],["cheap",%d,%[2]d,%[2]d,1,0]]`, 60-n, n))

	const path, even = "/ops/v1/config/experiment/price", `{"value":{"startsAt":"2027-01-04T00:00:00Z","variants":[{"name":"control"},{"name":"cheap"}]}}`
	g.Ops.Put(path, even).Fails(409, "experiment_started")
	g.Ops.Delete("/ops/v1/config/client-config/cheap").Fails(409, "setting_in_use")
	g.Ops.Delete(path).OK()
	g.Ops.Put(path, even).Fails(409, "experiment_started")
	g.Advance("24h")
	g.RunJob("stats.roll-up")
	assert.Zero(t, g.Count("experiment_players"))
}
