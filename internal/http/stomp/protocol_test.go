package stomp_test

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/gobwas/ws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

const (
	lobby      = "world/lobby"
	lobbyTopic = "/topic/chat/" + lobby
	lobbyPath  = "/v1/chat/" + lobby
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func unlimited(g *apptest.Game) { g.Config.LimitFactor = 100_000 }

func TestNothingIsAcceptedBeforeAnAuthenticatedConnect(t *testing.T) {
	g := apptest.New(t)
	silent, chatty := g.Guest.Dial(), g.Guest.Dial()
	assert.Equal(t, "v12.stomp", silent.Conn.Subprotocol())
	chatty.Write("\n\nCONNECT\n")
	p, gone, blocked := g.Player(), g.Player(), g.Player()
	gone.Post("/v1/logout", "").OK()
	g.Ops.Post("/ops/v1/players/"+blocked.ID+"/ban", `{"reason":"bots"}`).OK()
	const connect = "CONNECT\naccept-version:1.2\n"
	for frame, code := range map[string]string{
		"SUBSCRIBE\nid:0\ndestination:" + lobbyTopic + "\n\n":            "connect_required",
		"SEND\ndestination:/app/chat/" + lobby + "\n\n{\"text\":\"hi\"}": "connect_required",
		connect + "\n": "token_required",
		connect + "Authorization:Bearer nonsense\n\n":                               "invalid_token",
		connect + "Authorization:Bearer " + p.RefreshToken + "\n\n":                 "invalid_token",
		connect + "Authorization:Bearer " + gone.Token + "\n\n":                     "signed_out",
		connect + "Authorization:Bearer " + blocked.Token + "\n\n":                  "banned",
		connect + "heart-beat:soon\nAuthorization:Bearer " + p.Token + "\n\n":       "malformed_frame",
		"CONNECT\naccept-version:1.0,1.1\nAuthorization:Bearer " + p.Token + "\n\n": "unsupported_version",
	} {
		s := g.Guest.Dial()
		s.Write("%s\x00", frame)
		s.Ends(code)
	}
	g.Guest.Get("/ws").Fails(http.StatusBadRequest, "websocket_required")
	silent.Ends("connect_timeout")
	chatty.Ends("connect_timeout")
	assert.Zero(t, g.Count("chat_entries"))
}

func TestABadFrameGetsAnErrorAndAClose(t *testing.T) {
	g := apptest.New(t)
	p := g.Player()
	const send = "SEND\ndestination:/app/chat/" + lobby + "\n"
	for frame, code := range map[string]string{
		`{"text":"hello"}`:                                                            "malformed_frame",
		"send\n\n\x00":                                                                "malformed_frame",
		send + "no colon\n\n\x00":                                                     "malformed_frame",
		send + "a:\\t\n\n\x00":                                                        "malformed_frame",
		send + "\x00":                                                                 "malformed_frame",
		send + "content-length:1\n\n{}\x00":                                           "malformed_frame",
		send + "content-length:-1\n\n{}\x00":                                          "malformed_frame",
		send + "content-length:99999999999\n\n{}\x00":                                 "frame_too_large",
		send + "\n" + strings.Repeat("a", 40_000) + "\x00":                            "frame_too_large",
		send + "\n" + strings.Repeat("a", 2<<20):                                      "frame_too_large",
		send + strings.Repeat("a:b\n", 40) + "\n\x00":                                 "frame_too_large",
		send + "transaction:1\n\n{}\x00":                                              "unsupported_frame",
		"BEGIN\ntransaction:1\n\n\x00":                                                "unsupported_frame",
		"CONNECT\naccept-version:1.2\n\n\x00":                                         "malformed_frame",
		"SEND\ndestination:" + lobbyTopic + "\n\n{}\x00":                              "destination_not_found",
		"SUBSCRIBE\ndestination:" + lobbyTopic + "\n\n\x00":                           "malformed_frame",
		"SUBSCRIBE\nid:0\ndestination:/topic/#\n\n\x00":                               "destination_not_found",
		"SUBSCRIBE\nid:0\ndestination:/topic/chat/guild/1\n\n\x00":                    "room_not_found",
		"SUBSCRIBE\nid:0\ndestination:/topic/chat/world/*\n\n\x00":                    "room_not_found",
		"SUBSCRIBE\nid:0\ndestination:/user/" + p.ID + "/queue/notifications\n\n\x00": "destination_not_found",
		strings.Repeat("SUBSCRIBE\nid:0\ndestination:"+lobbyTopic+"\n\n\x00", 2):      "malformed_frame",
	} {
		s := p.Connect()
		s.Write("%s", frame)
		s.Ends(code)
	}
	assert.Equal(t, "1", p.Connect().Ask("ACK", "id:1", "").Headers["receipt-id"], "an ERROR names its frame")

	raw, err := new(net.Dialer).DialContext(t.Context(), "tcp", g.Server.GameAddr)
	require.NoError(t, err)
	defer raw.Close()
	_, _, err = ws.Dialer{}.Upgrade(raw, &url.URL{Host: g.Server.GameAddr, Path: "/ws"})
	require.NoError(t, err)
	_, err = raw.Write([]byte("\x81" + strings.Repeat("\xff", 13)))
	require.NoError(t, err)
	answer, err := io.ReadAll(raw)
	require.NoError(t, err)
	assert.Contains(t, string(answer), "message:frame_too_large", "a length that overflows")

	greedy := p.Connect()
	for i := range 64 {
		greedy.Subscribe("/topic/chat/world/" + strconv.Itoa(i))
	}
	greedy.Ask("SUBSCRIBE", "id:more\ndestination:"+lobbyTopic, "").Has("code", `"too_many_subscriptions"`)

	flood := g.Player().Connect()
	flood.Write("%s", strings.Repeat("UNSUBSCRIBE\nid:0\n\n\x00", 12_000))
	flood.Ends("rate_limited")
}

func TestFramesAreAByteStream(t *testing.T) {
	g := apptest.New(t)
	p := g.Player()
	s := p.Dial()
	for _, b := range []byte("STOMP\r\naccept-version:1.0,1.2\r\nhost:a:b\\c\r\nauthorization:bearer " + p.Token + "\r\n\r\n\x00\r\n") {
		require.NoError(t, s.Conn.Write(t.Context(), websocket.MessageBinary, []byte{b}))
	}
	assert.Equal(t, map[string]string{"version": "1.2", "heart-beat": "1000,1000", "user-name": p.ID}, s.Expect("CONNECTED").Headers)

	fragments, err := s.Conn.Writer(t.Context(), websocket.MessageText)
	require.NoError(t, err)
	const send = "SEND\ndestination:/app/chat/" + lobby + "\ndestination:/ignored\n"
	for _, part := range []string{"SUBSCRIBE\nid:a\\cb\ndestina", "tion:" + lobbyTopic + "\n\n\x00\n" + send + "\n{\"text\":\"one\"}\x00" + send, "\n{\"text\":\"two\"}\x00DISCONNECT\nreceipt:close-1\n\n\x00"} {
		_, err = fragments.Write([]byte(part))
		require.NoError(t, err)
	}
	require.NoError(t, fragments.Close())
	first, second := s.Expect("MESSAGE"), s.Expect("MESSAGE")
	first.Has("text", `"one"`)
	second.Has("text", `"two"`)
	assert.Equal(t, `a\cb`, first.Headers["subscription"])
	assert.Equal(t, lobbyTopic, first.Headers["destination"])
	assert.NotEqual(t, first.Headers["message-id"], second.Headers["message-id"])
	assert.Equal(t, "close-1", s.Expect("RECEIPT").Headers["receipt-id"])
	assert.EqualValues(t, websocket.StatusNormalClosure, s.Expect("CLOSE").Status)
}

func TestABodyWithNULsCanArriveByteByByte(t *testing.T) {
	s := apptest.New(t).Player().Connect()
	for _, b := range []byte("SEND\nreceipt:r\ndestination:/app/chat/" + lobby + "\ncontent-length:4\n\na\x00b\x00\x00") {
		s.Write("%c", b)
	}
	assert.Equal(t, "malformed_json", s.Expect("RECEIPT").Headers["error"])
	s.Quiet()
}

func TestHeartBeats(t *testing.T) {
	g := apptest.New(t)
	p := g.Player()
	connect := func(beats string) *apptest.Socket {
		s := p.Dial()
		s.Write("CONNECT\naccept-version:1.2\nheart-beat:%s\nAuthorization:Bearer %s\n\n\x00", beats, p.Token)
		s.Expect("CONNECTED")
		return s
	}
	without, listening, promising := connect("0,0"), connect("0,1"), connect("1,0")
	promising.Ends("heart_beat_missed")
	listening.Expect("")
	listening.Expect("")
	without.Quiet()
	pinged := without.Conn.CloseRead(t.Context())
	require.NoError(t, without.Conn.Ping(pinged))
}

func TestASlowReaderIsClosedAndDelaysNobody(t *testing.T) {
	g := apptest.New(t, unlimited)
	g.Set("chat/default", `{"maxLength":2000}`)
	slow, quick := g.Player().Connect(lobbyTopic), g.Player().Connect(lobbyTopic)
	sent, text := 0, strings.Repeat("真", 2000)
	for ; !strings.Contains(g.Log(), "too_slow"); sent += 20 {
		require.Less(t, sent, 5000)
		quick.Write("%s", strings.Repeat("SEND\ndestination:/app/chat/"+lobby+"\n\n{\"text\":\""+text+"\"}\x00", 20))
		for i := range 20 {
			quick.Message().Has("seq", "%d", sent+i+1)
		}
	}
	got := 0
	for f := slow.Next(); f.Command == "MESSAGE"; f = slow.Next() {
		got++
		f.Has("seq", "%d", got)
	}
	assert.Less(t, got, sent)
	quick.Quiet()
}

func TestAPlayersOldestSocketMakesWay(t *testing.T) {
	g := apptest.New(t)
	p := g.Player()
	oldest, second := p.Connect(), p.Connect()
	for range 15 {
		p.Connect()
	}
	oldest.Ends("too_many_sockets")
	second.Quiet()
}

func TestShutdownAnswersWhatItHasReadAndThenCloses(t *testing.T) {
	g := apptest.New(t, unlimited)
	p := g.Player()
	idle, busy := g.Player().Connect(lobbyTopic), p.Connect()
	busy.Say(lobby, "first")
	busy.Write("%s", strings.Repeat("SEND\nreceipt:r\ndestination:/app/chat/"+lobby+"\n\n{\"text\":\"more\"}\x00", 500))
	busy.Expect("RECEIPT")
	acknowledged := apptest.Concurrently(3, func(i int) (frames int) {
		if i == 2 {
			g.Stop()
			return 0
		}
		f := []*apptest.Socket{busy, idle}[i]
		for ; ; frames++ {
			if next := f.Next(); next.Command == "CLOSE" {
				assert.EqualValues(t, websocket.StatusGoingAway, next.Status)
				return frames
			}
		}
	})[0]
	g.Start()
	p.Get(lobbyPath).Has("head", "%d", 2+acknowledged)
	assert.Zero(t, g.Count("presences"))
}

func TestWhatTurnsARequestAwayClosesASocket(t *testing.T) {
	g := apptest.New(t)
	p := g.Player()
	s := p.Connect()
	g.Pause("game/default")
	s.Ends("paused")
	p.Get("/ws").Fails(http.StatusServiceUnavailable, "paused")
	g.Resume("game/default")

	s = p.Connect()
	g.Set("build/default", `{"maintenance":{"startsAt":"2027-01-04T12:00:00Z","endsAt":"2027-01-04T13:00:00Z"}}`)
	s.Ends("maintenance").Has("until", `"2027-01-04T13:00:00Z"`)
}
