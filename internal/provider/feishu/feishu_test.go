package feishu_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/feishu"
	"github.com/guildhall/guildhall/internal/provider/feishu/feishutest"
)

func client(app config.FeishuApp) *feishu.Client {
	return feishu.New(app, egress.NewDialer(promauto.With(nil)).Client("feishu"))
}

func TestACardIsPlainTextThroughout(t *testing.T) {
	t.Parallel()
	const typed = "<at id=all></at> [a](https://b.example)"
	server := feishutest.New(t)
	_, err := client(server.App()).Send(t.Context(), "oc_1", "key", provider.Card{
		Level: provider.Warning, Title: typed, Text: typed, Fields: []provider.Field{{Name: "Name", Value: typed}, {Name: "Level", Value: "3"}},
		Link: "https://ops.example/a",
	})
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"header": {"template": "orange", "title": {"tag": "plain_text", "content": "`+typed+`"}},
		"elements": [
			{"tag": "div", "text": {"tag": "plain_text", "content": "`+typed+`"}},
			{"tag": "div", "fields": [
				{"is_short": false, "text": {"tag": "plain_text", "content": "Name: `+typed+`"}},
				{"is_short": true, "text": {"tag": "plain_text", "content": "Level: 3"}}]},
			{"tag": "action", "actions": [
				{"tag": "button", "type": "default", "url": "https://ops.example/a", "text": {"tag": "plain_text", "content": "Open"}}]}
		]}`, server.Messages()[0].Content)
}

func TestAnyCardIsMadeToFit(t *testing.T) {
	t.Parallel()
	c := client(feishutest.New(t).App())
	for _, unit := range []string{"a", `"`, `\`, "a\n", "<", "会", "\u2028a", "\xff", "\x01", ""} {
		long := strings.Repeat(unit, 31_000)
		for _, fields := range []int{0, 1, 25} {
			card := provider.Card{Title: long, Text: long, Fields: slices.Repeat([]provider.Field{{Name: "Name", Value: long}}, fields)}
			if fields > 0 {
				card.Link = "https://ops.example/" + strings.Repeat("a", 1980)
			}
			_, err := c.Send(t.Context(), "oc_1", "", card)
			assert.NoError(t, err, "%q with %d fields", unit, fields)
		}
	}
}

func TestRepliesAreThreadedAndRepeatsDropped(t *testing.T) {
	t.Parallel()
	server := feishutest.New(t)
	c := client(server.App())
	for range 2 {
		first, err := c.Send(t.Context(), "oc_1", "firing", provider.Card{Title: "Firing"})
		require.NoError(t, err)
		second, err := c.Reply(t.Context(), first, "resolved", provider.Card{Title: "Resolved"})
		require.NoError(t, err)
		messages := server.Messages()
		require.Len(t, messages, 2)
		assert.Equal(t, []feishutest.Message{
			{ID: first, ChatID: "oc_1", UUID: "firing", Content: messages[0].Content},
			{ID: second, ChatID: "oc_1", ReplyTo: first, UUID: "resolved", Content: messages[1].Content},
		}, messages)
	}
	for _, unknown := range []string{"", "../om_1?"} {
		_, err := c.Reply(t.Context(), unknown, "lost", provider.Card{})
		assert.True(t, fault.Is(err, "refused_by_service"), "%v", err)
	}
}

func TestConcurrentSendersShareEachToken(t *testing.T) {
	t.Parallel()
	server := feishutest.New(t)
	c := client(server.App())
	for round := 1; round <= 2; round++ {
		var senders errgroup.Group
		for i := range 16 {
			senders.Go(func() error {
				_, err := c.Send(t.Context(), "oc_1", fmt.Sprint(round, "-", i), provider.Card{})
				return err
			})
		}
		require.NoError(t, senders.Wait())
		assert.Len(t, server.Messages(), 16*round)
		assert.Equal(t, round, server.TokenCalls())
		server.ExpireToken()
	}
}

func TestFailuresAreSortedByCodeBeforeStatus(t *testing.T) {
	t.Parallel()
	stale := feishutest.Failure{Code: 99991663}
	for _, c := range []struct {
		answers []feishutest.Failure
		kind    fault.Kind
		wait    time.Duration
		says    string
	}{
		{[]feishutest.Failure{{Code: 230020, Message: "slow down"}}, fault.RateLimited, 0, "230020: slow down"},
		{[]feishutest.Failure{{Status: 429, Code: 99991400, ResetAfter: "12"}}, fault.RateLimited, 12 * time.Second, "99991400"},
		{[]feishutest.Failure{{Code: 99991400, ResetAfter: "3"}}, fault.RateLimited, 3 * time.Second, "99991400"},
		{[]feishutest.Failure{{Code: 230002, Message: "not in\x00the chat"}}, fault.Invalid, 0, "230002: not in the chat"},
		{[]feishutest.Failure{{Status: 200, Code: 230028}}, fault.Invalid, 0, "230028"},
		{[]feishutest.Failure{{Status: 500, Code: 1500}}, fault.Unavailable, 0, "1500"},
		{[]feishutest.Failure{{Status: 502, Message: "Bad Gateway"}}, fault.Unavailable, 0, "502: Bad Gateway"},
		{[]feishutest.Failure{{Status: 200, Message: "{}"}}, fault.Unavailable, 0, "cannot be read"},
		{[]feishutest.Failure{stale, stale}, fault.Unavailable, 0, "99991663"},
	} {
		t.Run(c.says, func(t *testing.T) {
			t.Parallel()
			server := feishutest.New(t)
			server.FailNext(c.answers...)
			_, err := client(server.App()).Send(t.Context(), "oc_1", "key", provider.Card{})
			var failure *fault.Error
			require.ErrorAs(t, err, &failure)
			assert.Equal(t, c.kind, failure.Kind)
			assert.Equal(t, c.wait, failure.RetryAfter)
			assert.Contains(t, failure.Message, c.says)
			assert.Empty(t, server.Messages())
		})
	}
}

func TestTheAppSecretIsCheckedAndNeverRepeated(t *testing.T) {
	t.Parallel()
	server := feishutest.New(t)
	app := server.App()
	server.FailNext(feishutest.Failure{Code: 1, Message: "saw " + app.AppSecret})
	_, err := client(app).Send(t.Context(), "oc_1", "key", provider.Card{})
	require.EqualError(t, err, "Feishu answered code 1: saw [hidden]")

	app.AppSecret = "mistyped"
	_, err = client(app).Send(t.Context(), "oc_1", "key", provider.Card{})
	require.ErrorContains(t, err, "10014")
	assert.True(t, fault.Permanent(err))
}

func TestTheSignInPageFollowsTheBaseURL(t *testing.T) {
	t.Parallel()
	for base, want := range map[string]string{
		"":                            "https://accounts.feishu.cn",
		"https://open.feishu.cn":      "https://accounts.feishu.cn",
		"https://open.larksuite.com/": "https://accounts.larksuite.com",
		"https://feishu.example":      "https://feishu.example",
	} {
		page, _, _ := strings.Cut(feishu.New(config.FeishuApp{BaseURL: base}, nil).AuthURL("", "", ""), "?")
		assert.Equal(t, want+"/open-apis/authen/v1/authorize", page)
	}
}
