package push_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/provider/apns/apnstest"
	"github.com/guildhall/guildhall/internal/provider/fcm/fcmtest"
)

func TestEachDeviceReadsItsOwnLanguage(t *testing.T) {
	w := newWorld(t)
	w.Set("template/message", `{"texts":[{"language":"en","title":"{event.from.name}","body":"{event.text} {mark}"},
		{"language":"pt","body":"Olá {player.nickname}: {event.text}"},{"language":"zh-Hant","title":"{event.from.name}","body":"訊息{mark}"}]}`)
	w.Set("push-rule/message", `{`+onNews+`,"template":"message","values":[{"name":"mark","value":"!"}],"link":"game://chat","collapse":true,
		"where":[{"field":"score","op":"gte","value":"9007199254740993"},{"field":"from.name","op":"ne","value":"Bot"}]}`)
	p := w.Player()
	w.Guest.Post("/v1/activate", `{"deviceId":%q,"package":"com.example.test","language":"pt_BR"}`, p.Device).OK()
	p.Patch("/v1/me", `{"nickname":"{mark}"}`).OK()
	register(p, "fcm", "")
	register(p, "apns", `,"language":"zh-TW","sandbox":true`)

	w.publish(`{"score":9007199254740992,"from":{"name":"Ann"},"text":"too low"}`, p)
	w.publish(`{"score":9007199254740993,"from":{"name":"Bot"},"text":"a bot"}`, p)
	w.publish(`{"from":{"name":"Ann"},"text":"no score"}`, p)
	w.publish(`{"score":9007199254740993,"from":{"name":"Ann"},"text":"{player.id}\n`+strings.Repeat("😀", 2000)+`"}`, p)
	w.Await(1, "pushes WHERE state = 'sent' AND fillings IS NULL")

	row := w.pushes(p).Has("rows.#.[rule,devices,language]", `[["message",2,"zh-Hant"]]`)
	apple, google := w.APNs.Delivered()[0], w.FCM.Delivered()[0]
	assert.Equal(t, []string{"Ann", "訊息!", "com.example.test", "message"}, []string{apple.Title, apple.Body, apple.Header.Get("Apns-Topic"), apple.Header.Get("Apns-Collapse-Id")})
	assert.True(t, apple.Sandbox)
	assert.Equal(t, "Olá {mark}: {player.id} "+strings.Repeat("😀", 187)+"…", google.Body)
	assert.Equal(t, map[string]string{"pushId": row.Text("rows.0.id"), "rule": "message", "link": "game://chat"}, google.Data)

	const preview = `{"scenario":"message","language":"pt-PT","values":[{"name":%q,"value":"Oi"}]}`
	w.Operator(staff.Viewer).Post("/ops/v1/template-previews", preview, "event.text").Has("[language,body]", `["pt","Olá Ada: Oi"]`)
	w.Ops.Post("/ops/v1/template-previews", preview, "text").Fails(422, "missing_value")
}

func TestEveryDecisionIsARow(t *testing.T) {
	w := newWorld(t)
	w.Set("push/default", `{"pushes":1}`)
	w.Set("template/hello", `{"texts":[{"language":"en","body":"Hello {event.name}"}]}`)
	w.rule("news", "")
	players := w.Players(8)
	lucky, tokenless, unwilling, banned, garbled, misbuilt, gone, returned := players[0], players[1], players[2], players[3], players[4], players[5], players[6], players[7]
	for _, p := range []apptest.Player{lucky, unwilling, banned, garbled} {
		register(p, "fcm", "")
	}
	unwilling.Put("/v1/push/preferences", `{"optedOut":true}`).OK()
	register(unwilling, "apns", "")
	unwilling.Get("/v1/push/preferences").Has("optedOut", "true")
	w.Ops.Post("/ops/v1/players/"+banned.ID+"/ban", "").OK()
	wrong := register(misbuilt, "apns", "")
	w.APNs.Script(wrong, apnstest.Answer{Status: http.StatusBadRequest, Reason: "BadDeviceToken"})
	w.FCM.Script(register(gone, "fcm", ""), fcmtest.Unregistered())
	w.APNs.Script(register(gone, "apns", ""), apnstest.Answer{Status: http.StatusGone, Reason: "Unregistered", Since: time.Now().Add(time.Hour)})
	w.APNs.Script(register(returned, "apns", ""), apnstest.Answer{Status: http.StatusGone, Reason: "Unregistered", Since: time.Now().Add(-time.Hour)})

	w.publish(`{"name":"you"}`, lucky, lucky, tokenless, unwilling, banned, misbuilt, gone, returned, apptest.Player{ID: id.New().String()}, apptest.Player{})
	w.tell(garbled)
	assert.ElementsMatch(t, []string{"sent", "rate_limited"}, w.pushes(lucky).Texts("rows.#.state"))
	w.pushes(tokenless).Has("rows.#.state", `["no_token"]`)
	w.pushes(unwilling).Has("rows.#.state", `["opted_out"]`)
	w.pushes(banned).Has("rows.#.state", `["blocked"]`)
	w.pushes(garbled).Has("rows.#.[state,detail]", `[["template_error","there is no value for {event.name}"]]`)
	w.pushes(misbuilt).Has("rows.#.[state,detail]", `[["refused","apns …%s: APNs answered 400 BadDeviceToken"]]`, wrong[len(wrong)-6:])
	w.pushes(gone).Has("rows.#.state", `["refused"]`)
	for p, tokens := range map[string]int{misbuilt.ID: 1, gone.ID: 0, returned.ID: 1} {
		assert.Equal(t, tokens, w.Count("push_tokens WHERE player_id = '"+p+"'"))
	}
	assert.Len(t, w.FCM.Delivered(), 1)
	assert.Contains(t, w.Ops.Get("/metrics").Body, `guildhall_push_decisions_total{decision="refused",game="test"} 3`)

	const test = `{"template":"hello","values":[{"name":"event.name","value":"tester"}]}`
	path := "/ops/v1/players/" + lucky.ID + "/test-push"
	w.Operator(staff.Viewer).Post(path, test).Fails(403, "forbidden")
	w.Ops.Post(path, `{"template":"hello"}`).Fails(422, "missing_value").At("template")
	w.Ops.Post("/ops/v1/players/"+id.New().String()+"/test-push", test).Fails(404, "player_not_found")
	cause := w.Operator(staff.Support).Post(path, test).OK().Text("cause")
	unwilling.Put("/v1/push/preferences", `{"optedOut":false}`).OK()
	w.publish(`{"name":"again"}`, unwilling)
	w.RunJob("push.send")
	w.Ops.Table("pushes", "cause:eq:"+cause).Has("rows.#.[rule,state]", `[["(test)","sent"]]`)
	w.pushes(unwilling).Has("rows.0.state", `"sent"`)
}

func TestARetryWaitsAsAskedAndRepeatsNothing(t *testing.T) {
	w := newWorld(t)
	w.Set("push/default", `{"pushes":1}`)
	w.rule("news", `,"expiresAfter":"30m"`)
	p, unlucky := w.Player(), w.Player()
	quick, slow, down := register(p, "apns", ""), register(p, "fcm", ""), register(unlucky, "apns", "")
	w.FCM.Script(slow, fcmtest.Answer{Status: http.StatusServiceUnavailable, Code: "UNAVAILABLE", RetryAfter: 10 * time.Minute})
	outage := apnstest.Answer{Status: http.StatusServiceUnavailable, Reason: "Shutdown"}
	w.APNs.Script(down, outage, outage)
	attempts := func() []int { return []int{w.APNs.Attempts(quick), w.FCM.Attempts(slow), w.APNs.Attempts(down)} }

	w.tell(p, unlucky)
	w.pass("9m59s")
	w.pushes(p).Has("rows.#.[state,devices]", `[["pending",1]]`)
	assert.Equal(t, []int{1, 1, 1}, attempts())
	w.pass("7m")
	w.pushes(p).Has("rows.#.[state,devices,attempts]", `[["sent",2,2]]`)
	assert.Equal(t, []int{1, 2, 2}, attempts())
	assert.Contains(t, w.pushes(unlucky).Has("rows.#.state", `["expired"]`).Text("rows.0.detail"), "Shutdown")
}

func TestAPushThatACrashedProcessHeldIsSentWhenItsLeaseEnds(t *testing.T) {
	w := newWorld(t)
	w.rule("news", `,"delay":"1m"`)
	p := w.Player()
	token := register(p, "fcm", "")
	w.publish(`{}`, p)
	w.Exec("UPDATE pushes SET attempts = 1, leased_until = now() + interval '1 hour'")
	w.pass("2h")
	assert.Zero(t, w.FCM.Attempts(token))
	w.Exec("UPDATE pushes SET leased_until = now()")
	w.RunJob("push.send")
	assert.Equal(t, 1, w.FCM.Attempts(token))
}

func TestTheLimitIsExactAcrossProcesses(t *testing.T) {
	w := newWorld(t)
	w.Set("push/default", `{"pushes":3,"per":"1h"}`)
	w.rule("news", "")
	players := w.Players(4)
	for _, p := range players {
		register(p, "apns", "")
	}

	// Both processes take a batch of the same players' pushes, and are let go at once.
	gate, err := w.App().DB.Main.Begin(t.Context())
	require.NoError(t, err)
	_, err = gate.Exec(t.Context(), "SELECT FROM push_players FOR UPDATE")
	require.NoError(t, err)
	var processes errgroup.Group
	for waiting := 1; waiting <= 2; waiting++ {
		w.publish(`{}`, slices.Repeat(players, 5)...)
		process := w.Beside()
		processes.Go(func() error { return process.Features.Push.SendDue(t.Context()) })
		w.Eventually("a further process waits for the players", func() bool {
			return w.Count("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%PushPlayersLock%'") >= waiting
		})
	}
	require.NoError(t, gate.Rollback(t.Context()))
	require.NoError(t, processes.Wait())
	w.Await(0, "pushes WHERE state = 'pending'")
	assert.Len(t, w.APNs.Delivered(), 12)
	assert.Equal(t, 28, w.Count("pushes WHERE state = 'rate_limited'"))

	for _, step := range []struct {
		now       string
		delivered int
	}{{"2027-01-04T12:59:59Z", 12}, {"2027-01-04T13:00:00Z", 16}} {
		w.SetTime(step.now)
		w.publish(`{}`, players...)
		w.Await(0, "pushes WHERE state = 'pending'")
		assert.Len(t, w.APNs.Delivered(), step.delivered)
	}
}
