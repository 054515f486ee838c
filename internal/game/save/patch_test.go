package save_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

const appendOne = `{"patch":[{"op":"add","path":"/-","value":%d}],"timestamp":%d}`

func TestAPatchFollowsTheTimestampRule(t *testing.T) {
	p := apptest.New(t).Player()
	p.Patch("/v1/saves/k", appendOne, 1, 20).Fails(404, "save_not_found")
	put(p, "k", "[9007199254740993]", 10).OK()
	for range 2 {
		p.Patch("/v1/saves/k", appendOne, 1, 20).Has("@this", "%s", result("applied", 2, 20))
	}
	p.Patch("/v1/saves/k", appendOne, 2, 20).Has("@this", "%s", result("stale", 2, 20))
	p.Patch("/v1/saves/k", appendOne, 2, 19).Has("@this", "%s", result("stale", 2, 20))
	p.Patch("/v1/saves/k", `{"patch":[],"timestamp":30,"expectedVersion":1}`).Fails(409, "version_conflict")
	p.Patch("/v1/saves/k", `{"patch":[{"op":"remove","path":"/0"},{"op":"remove","path":"/5"}],"timestamp":30}`).
		Fails(409, "patch_failed").At("patch[1].path")
	p.Get("/v1/saves?keys=k").Has("entries.0.value", "[9007199254740993,1]")
}

func TestConcurrentPatchesLoseNothingThatWasApplied(t *testing.T) {
	p := apptest.New(t).Player()
	put(p, "k", "[]", 1).OK()
	var applied []string
	for i, reply := range apptest.Concurrently(24, func(i int) apptest.Reply { return p.Patch("/v1/saves/k", appendOne, i, i+2).OK() }) {
		if reply.Text("status") == "applied" {
			applied = append(applied, fmt.Sprint(i))
		}
	}
	p.Get("/v1/saves?keys=k").Has("entries.0.value", "[%s]", strings.Join(applied, ","))
}

func TestAPatchCannotOutgrowTheLimits(t *testing.T) {
	p := apptest.New(t).Player()
	put(p, "k", `["`+strings.Repeat("x", 1000)+`"]`, 1).OK()
	doubling := strings.TrimSuffix(strings.Repeat(`{"op":"copy","from":"","path":"/-"},`, 40), ",")
	p.Patch("/v1/saves/k", `{"patch":[%s],"timestamp":2}`, doubling).Fails(413, "value_too_large")
	p.Get("/v1/saves?keys=k").Has("entries.0.version", "1")
}

func TestAPatchAcknowledgesDeliveries(t *testing.T) {
	g := apptest.New(t)
	g.Set("resource/potion", `{"held":"client"}`)
	p := g.Player()
	g.Grant(p, `[{"resource":"potion","amount":3}]`)
	put(p, "k", "[]", 1).OK()
	delivery := p.Get("/v1/deliveries").Text("deliveries.0.id")
	for range 2 {
		p.Patch("/v1/saves/k", `{"patch":[{"op":"add","path":"/-","value":3}],"timestamp":2,"deliveries":[%q]}`, delivery).Has("version", "2")
	}
	p.Get("/v1/deliveries").Has("deliveries", "[]")
}

// The suite is github.com/json-patch/json-patch-tests, which is not part of this repository.
func TestThePublicPatchSuite(t *testing.T) {
	const suite = "../../../../shared/testdata/json-patch-tests/"
	if _, err := os.Stat(suite); errors.Is(err, fs.ErrNotExist) {
		t.Skip("the suite is not beside this checkout")
	}
	p := apptest.New(t).Player()
	for file, enabled := range map[string]int{"tests.json": 92, "spec_tests.json": 16} {
		content, err := os.ReadFile(suite + file)
		require.NoError(t, err)
		var records []struct {
			Doc, Patch, Expected json.RawMessage
			Error                string
			Disabled             bool
		}
		require.NoError(t, json.Unmarshal(content, &records))
		for i, record := range records {
			if record.Disabled {
				continue
			}
			enabled--
			key, want := fmt.Sprint(file, i), record.Expected
			put(p, key, string(record.Doc), 1).OK()
			reply := p.Patch("/v1/saves/"+key, `{"patch":%s,"timestamp":2}`, record.Patch)
			if record.Error != "" {
				assert.Contains(t, []int{409, 422}, reply.Status, "%s: %s", key, record.Error)
				want = record.Doc
			} else {
				reply.Has("status", `"applied"`)
			}
			assert.JSONEq(t, string(want), p.Get("/v1/saves?keys="+key).Text("entries.0.value|@tostr"), key)
		}
		assert.Zero(t, enabled, file)
	}
}
