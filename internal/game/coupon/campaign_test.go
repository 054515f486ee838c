package coupon_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/provider/x/xtest"
)

type campaign struct {
	*apptest.Game
	x *xtest.Server
}

func newCampaign(t *testing.T, codes int) campaign {
	t.Helper()
	fake := xtest.New(t)
	g := newGame(t, func(g *apptest.Game) { g.Config.Games[0].X = new(fake.Config()) })
	g.Set("coupon/c", `{`+gems+`}`)
	g.Ops.Keyed().Post("/ops/v1/coupons/c/generate", `{"count":%d}`, codes).OK()
	return campaign{g, fake}
}

func (c campaign) open() {
	c.Set("x-campaign/launch", `{"post":"`+xtest.Post+`","coupon":"c","message":"Yours: {code}","phrase":"#Launch"}`)
}

func (c campaign) qualify(users ...string) {
	for _, user := range users {
		c.x.Mention(user, "@game ＃launch")
		c.x.Repost(user)
	}
}

// later runs the job as if X's window had passed.
func (c campaign) later() {
	c.Exec("UPDATE x_limits SET calls = '{}', resume_at = 'epoch'; UPDATE x_campaigns SET read_at = NULL")
	c.RunJob("x.campaigns")
}

func (c campaign) entry(user string) apptest.Reply {
	return c.Ops.Table("x-entries", "userId:eq:"+user)
}

func (c campaign) resolve(user, verb string) apptest.Reply {
	return c.Ops.Post("/ops/v1/x/entries/"+c.entry(user).Text("rows.0.id")+"/"+verb, "")
}

func TestACampaignSendsOneCodeToEachWhoDidBoth(t *testing.T) {
	c := newCampaign(t, 17)
	c.x.Repost("1")
	c.x.Mention("1", "@game something else")
	c.x.Mention("1", "RT @game: #launch")
	for i := range 610 {
		c.x.Repost(strconv.Itoa(2000 + i))
		c.x.Mention(strconv.Itoa(3000+i%5), "@game #launch")
	}
	for i := range 16 {
		c.qualify(strconv.Itoa(100 + i))
	}
	c.qualify(xtest.Account)
	c.open()
	c.RunJob("x.campaigns")
	assert.Equal(t, 15, c.Count("x_entries WHERE state = 'sent'"), "X's limit")
	assert.Equal(t, 499, c.Count("x_entries WHERE reposted"))

	c.x.Revoke()
	c.later()
	assert.Equal(t, 16, c.Count("x_entries WHERE state = 'sent'"))
	c.entry("1").Has("rows.0.[reposted,mentioned]", "[true,false]")

	c.x.ForgetReposts()
	c.x.Mention("1", "@game #launch")
	c.qualify("100", "2")
	c.Restart()
	c.later()
	require.Len(t, c.x.Messages("1"), 1)
	assert.Len(t, c.x.Messages("100"), 1)
	assert.Empty(t, c.x.Messages("3000"))
	assert.Contains(t, c.Ops.Table("x-campaigns").Text("rows.0.problem"), "no unused code")
	refreshes, mentions := c.x.Usage()
	assert.Equal(t, []int{2, 632}, []int{refreshes, mentions}, "each mention is read once")
	assert.Zero(t, c.Count("x_tokens WHERE position('refresh' IN sealed) > 0"))
	redeem(c.Player(), strings.TrimPrefix(c.x.Messages("1")[0], "Yours: ")).OK()
}

func TestASendInDoubtWaitsForAnOperator(t *testing.T) {
	c := newCampaign(t, 5)
	c.qualify("1", "2", "3", "4")
	c.x.Answer("1", 403)
	c.x.Answer("2", xtest.LoseReply)
	c.x.Answer("3", 503, 403)
	c.x.Answer("4", 429)
	c.open()
	for range 4 {
		c.RunJob("x.campaigns")
	}
	states := func(want string) { c.Ops.Table("x-entries").Has("rows.#.state|@reverse", "%s", want) }
	states(`["refused","review","review","waiting"]`)
	c.entry("1").Has("rows.0.code", "null")
	code := c.entry("3").Text("rows.0.code")

	c.Exec("UPDATE x_entries SET state = 'sending' WHERE user_id = '4'") // As another process, or a crash, leaves it.
	c.resolve("1", "mark-sent").Fails(409, "entry_not_in_review")
	c.resolve("2", "mark-sent").OK()
	c.resolve("2", "resend").Fails(409, "entry_not_in_review")
	c.resolve("1", "resend").OK()
	c.resolve("3", "resend").OK()
	c.later()
	states(`["waiting","sent","waiting","sending"]`)

	c.Exec("UPDATE x_entries SET tried_at = tried_at - interval '3 minutes'")
	c.later()
	states(`["sent","sent","refused","review"]`)
	c.entry("3").Has("rows.0.code", "%q", code)
	assert.Len(t, c.x.Messages("2"), 1)
	assert.Empty(t, c.x.Messages("4"))
}
