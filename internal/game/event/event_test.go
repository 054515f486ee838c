package event_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
	"github.com/guildhall/guildhall/internal/provider/webhook/webhooktest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const step = `{"source":"client","fields":[{"name":"n","min":1,"max":9},{"name":"note","type":"text","optional":true},
	{"name":"share","type":"number","min":0,"max":1,"optional":true},{"name":"skipped","type":"boolean","optional":true}]}`

func TestAPayloadIsCheckedAgainstItsType(t *testing.T) {
	g := apptest.New(t)
	g.Set("event-type/step", step)
	g.Set("event-type/win", `{}`)
	p := g.Player()
	for payload, field := range map[string]string{
		`{}`: ".n", `null`: ".n", `{"n":0}`: ".n", `{"n":"1"}`: ".n", `{"n":1.5}`: ".n", `{"n":1,"m":1}`: ".m", `[1]`: "", `{"n":1,"n":2}`: "",
		`{"n":1,"note":1}`: ".note", `{"n":1,"share":1.1}`: ".share", `{"n":1,"skipped":"no"}`: ".skipped", `{"n":1,"note":"\u0000"}`: "",
		`{"n":1,"note":"` + strings.Repeat("真", 201) + `"}`: ".note",
	} {
		reply := p.Post("/v1/events", `{"events":[{"type":"step","key":"a","payload":{"n":1}},{"type":"step","key":"b","payload":%s}]}`, payload)
		assert.Equal(t, 422, reply.At("events[1].payload"+field).Status, payload)
	}
	p.Post("/v1/events", `{"events":[{"type":"win","key":"a"}]}`).Fails(403, "server_event")
	p.Post("/v1/events", `{"events":[{"type":"signin","key":"a"}]}`).Fails(422, "unknown_event")
	g.Ops.Post("/ops/v1/events", `{"events":[{"playerId":%q,"type":"signin","key":"a"}]}`, p.ID).Fails(422, "unknown_event")
	g.Ops.Post("/ops/v1/events", `{"events":[{"playerId":%q,"type":"win","key":"a"}]}`, id.New()).Fails(422, "unknown_player").At("events[0]")
	g.Operator(staff.Support).Post("/ops/v1/events", `{"events":[{"playerId":%q,"type":"win","key":"a"}]}`, p.ID).Fails(403, "forbidden")
	assert.Zero(t, g.Count("events"))

	p.Post("/v1/events", `{"events":[{"type":"step","key":"a","payload":{"n":2.0,"note":null,"share":0.5}}]}`).OK()
	g.Ops.Table("events").Has("rows.0.[payload.n,payload.share,payload.note,byClient,version,facts.ageDays]", "[2,0.5,true,1,0]")
	g.Pause("event-type/step")
	p.Post("/v1/events", `{"events":[{"type":"step","key":"b","payload":{"n":1}}]}`).Fails(503, "paused")
}

func TestAKeyIsTakenOnceAndReachesSubscribers(t *testing.T) {
	hook := webhooktest.New(t)
	g := apptest.New(t, apptest.WithWebhook(hook))
	g.Set("event-type/step", `{"source":"client"}`)
	g.Set("subscription/s", `{"channel":"hook","events":["step"]}`)
	players, accepted := g.Players(2), ""
	for _, reply := range apptest.Concurrently(10, func(i int) apptest.Reply {
		return players[i%2].Post("/v1/events", `{"events":[{"type":"step","key":"a"},{"type":"step","key":"b"},{"type":"step","key":"a"}]}`)
	}) {
		accepted += strings.Trim(reply.OK().Text("accepted"), "0")
	}
	assert.Equal(t, "22", accepted)
	g.Eventually("the events are delivered", func() bool { return strings.Count(g.Received(hook).Body, `"byClient":true`) == 4 })
}

func TestAClientReportsOnlySoManyAnHour(t *testing.T) {
	g := apptest.New(t)
	g.Set("event-type/step", `{"source":"client","perHour":50}`)
	p, thirty := g.Player(), `{"events":[`+strings.Repeat(`{"type":"step","key":"a"},`, 29)+`{"type":"step","key":"b"}]}`
	p.Post("/v1/events", "%s", thirty).Has("accepted", "2")
	p.Post("/v1/events", "%s", thirty).Fails(429, "rate_limited")
	g.Player().Post("/v1/events", "%s", thirty).OK()
}

func TestAChangeOfMeaningNeedsANewVersion(t *testing.T) {
	g := apptest.New(t)
	put := func(name, value string) apptest.Reply {
		return g.Ops.Put("/ops/v1/config/event-type/"+name, `{"value":%s}`, value)
	}
	put("signin", `{}`).Fails(422, "reserved_name")
	put("order.paid", `{}`).Fails(422, "reserved_name")
	put("win", `{"fields":[{"name":"a-b"}]}`).At("value.fields[0].name")
	put("win", `{"fields":[{"name":"a"},{"name":"a"}]}`).At("value.fields[1].name")
	put("win", `{"fields":[{"name":"a","min":2,"max":1}]}`).At("value.fields[0].max")
	put("win", `{"fields":[{"name":"a"}]}`).OK()
	put("win", `{"fields":[{"name":"b","optional":true},{"name":"a"}]}`).OK()
	put("win", `{"fields":[{"name":"a"}]}`).At("value.version")
	put("win", `{"version":2,"fields":[{"name":"a","type":"text"}]}`).OK()
}

func TestAFunnelCountsStepsInTheirOrder(t *testing.T) {
	g := apptest.New(t)
	g.Set("resource/gems", `{}`)
	g.Set("event-type/step", step)
	players := g.Players(5)
	for i, steps := range []string{"123", "12", "213", "11", ""} {
		for _, n := range steps {
			g.Advance("1s")
			g.PostEvent(players[i], "step", `{"n":`+string(n)+`}`)
		}
	}
	g.Grant(players[1], `[{"resource":"gems","amount":1}]`)
	players[1].Keyed().Post("/v1/wallet/spend", `{"price":[{"resource":"gems","amount":1}]}`).OK()
	const one, two, three = `{"event":"step","field":"n","value":"1"}`, `{"event":"step","field":"n","value":"2"}`, `{"event":"step","field":"n","value":"3"}`
	for steps, want := range map[string]string{
		`{"event":"player.created"},` + one + "," + two + "," + three: "[5,4,2,1]",
		`{"event":"step"},{"event":"step"},{"event":"step"}`:          "[4,4,2]",
		two + `,{"event":"wallet.spent"},{"event":"signin"}`:          "[3,1,0]",
	} {
		g.Ops.Post("/ops/v1/events/funnel", `{"steps":[%s]}`, steps).Has("players", "%s", want)
	}
	g.Advance("25h")
	g.Ops.Post("/ops/v1/events/funnel", `{"days":1,"steps":[%s]}`, one).Has("players", "[0]")
	g.Ops.Post("/ops/v1/events/funnel", `{"steps":[{"event":"step","field":"m"}]}`).At("steps[0].field")
}
