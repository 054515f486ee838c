package build_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

func TestSetsAreMergedForEachBuildAndTagged(t *testing.T) {
	g := apptest.New(t)
	android, live, review := playerOn(g, "android", "1.10"), playerOn(g, "ios", "1.9"), playerOn(g, "ios", "1.10")
	live.Get("/v1/config").Has("@this", `{"config":{}}`)
	const base = `{"ads":{"every":3,"on":true},"codes":true,"seed":18446744073709551617,"tips":[1,null]}`
	g.Set("client-config/default", `{"values":`+base+`}`)
	g.Set("client-config/ios", `{"values":{"ads":{"every":5},"tips":[2]}}`)
	g.Set("client-config/review", `{"values":{"ads":{"on":false,"unknown":null},"codes":null,"tips":{"rate":0.10}}}`)
	g.Set("build/ios", `{"packages":["ios"],"clientConfig":"ios"}`)
	g.Set("build/review", `{"packages":["ios"],"fromVersion":"1.10","clientConfig":"review"}`)
	const released = `{"ads":{"every":5,"on":true},"codes":true,"seed":18446744073709551617,"tips":[2]}`
	android.Get("/v1/config").Has("config", base)
	tag := live.Get("/v1/config").Has("config", released).Header.Get("ETag")
	inReview := review.With("If-None-Match", tag).Get("/v1/config").
		Has("config", `{"ads":{"every":5,"on":false},"seed":18446744073709551617,"tips":{"rate":0.10}}`).Header.Get("ETag")
	g.Ops.Delete("/ops/v1/config/build/review").OK()
	review.With("If-None-Match", inReview).Get("/v1/config").Has("config", released)

	// Neither a change for other builds nor a restart makes clients fetch again.
	g.Restart()
	for _, known := range []string{tag, "W/" + tag, `"other", ` + tag, strings.Trim(tag, `"`)} {
		reply := live.With("If-None-Match", known).Get("/v1/config")
		assert.Equal(t, []any{304, "", tag}, []any{reply.Status, reply.Body, reply.Header.Get("ETag")}, known)
	}
	changed := func() apptest.Reply {
		t.Helper()
		reply := live.With("If-None-Match", tag).Get("/v1/config").OK()
		tag = reply.Header.Get("ETag")
		return reply
	}
	g.Pause("client-config/ios")
	changed().Has("config", base)
	g.Set("client-config/default", `{"values":{"a":1}}`)
	changed().Has("config", `{"a":1}`)
	for _, message := range []string{"Soon", "Very soon"} {
		g.Set("build/all", `{"maintenance":{"startsAt":"2027-01-04T13:00:00Z","endsAt":"2027-01-04T14:00:00Z","message":"`+message+`"}}`)
		changed().Has("maintenance.message", "%q", message)
	}
	g.Advance("2h")
	changed().Has("maintenance", "")
}
