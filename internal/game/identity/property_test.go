package identity_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

const usualSeed = 1

var seed = flag.Uint64("seed", usualSeed, "chooses the steps of the property tests")

// Clusters share no identity, so each can be compared exactly with its model while all run at once.
func TestConcurrentStepsFollowTheModel(t *testing.T) {
	const clusters, stepsEach = 8, 300
	w := newWorld(t)
	reached := map[string]int{}
	for _, c := range apptest.Concurrently(clusters, func(n int) *cluster {
		c := newCluster(w, n)
		for i := 0; i < stepsEach && !t.Failed(); i++ {
			c.step()
		}
		for _, d := range c.devices {
			c.activate(d)
			w.lists(c.sessions[d], d.identities())
		}
		return c
	}) {
		for _, step := range c.history {
			reached[step]++
		}
	}
	if t.Log(reached); *seed != usualSeed || t.Failed() {
		return // Another seed may miss a rare branch.
	}
	assert.Subset(t, slices.Collect(maps.Keys(reached)), []string{
		"device created", "device found", "mini app created", "mini app found", "ended account_switched", "ended account_moved",
		"link linked", "link linked: again", "link confirmation_required", "link switched",
		"link 409 type_already_linked", "link 409 identity_released", "link 409 identity_claimed",
		"unlink 409 not_linked", "unlink 409 not_a_member", "unlink 409 identity_in_use", "unlink 409 confirmation_required",
		"unlink stays released", "unlink stays released: by a peer", "unlink starts_afresh: the root",
		"unlink returns: a peer", "unlink returns released: a peer", "unlink returns released stranded: a peer",
		"unlink starts_afresh: a peer", "unlink starts_afresh released: a mini app", "unlink starts_afresh released stranded: a mini app",
		"recover linked", "recover confirmation_required", "recover switched", "recover 404 code_not_found", "recover 409 identity_claimed",
	})
}

type cluster struct {
	world
	random     *rand.Rand
	name       string
	devices    []*modelDevice
	identities []*modelIdentity
	codes      []issuedCode
	sessions   map[*modelDevice]apptest.Player
	history    []string
}

type issuedCode struct {
	text    string
	account *modelAccount
}

func newCluster(w world, n int) *cluster {
	c := &cluster{world: w, random: rand.New(rand.NewPCG(*seed, uint64(n))), name: "cluster-" + strconv.Itoa(n), sessions: map[*modelDevice]apptest.Player{}}
	for i, kind := range []string{telegram, google, google} {
		c.identities = append(c.identities, &modelIdentity{kind: kind, proof: w.fakes.Token(kind, strconv.Itoa(1+10*n+i))})
	}
	c.devices = []*modelDevice{{}, {}, {}, {}, {signsInBy: c.identities[0]}}
	return c
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (c *cluster) step() {
	d, roll := pick(c.random, c.devices), c.random.IntN(100)
	if d.ended != "" || d.account == nil || roll < 4 {
		c.activate(d)
	}
	session, i := c.sessions[d].Client, pick(c.random, c.identities)
	switch {
	case roll < 4:
		c.lists(c.sessions[d], d.identities())
	case roll < 46:
		switchTo := c.consentTo(i.root, d)
		c.compare("link", d.link(i, switchTo), gist(present(session, i.kind, i.proof, switchTo)))
	case roll < 84:
		confirmed := c.random.IntN(2) == 0
		c.compare("unlink", d.unlink(i.kind, confirmed), gist(unlink(session, i.kind, confirmed)))
	case roll < 90 || len(c.codes) == 0:
		d.account.code = newCode(session)
		c.codes = append(c.codes[max(len(c.codes)-2, 0):], issuedCode{d.account.code, d.account})
	default:
		code := pick(c.random, c.codes)
		switchTo := c.consentTo(code.account, d)
		c.compare("recover", d.recover(code.account, code.text, switchTo, c.devices), gist(redeem(session, code.text, switchTo)))
	}
}

// consentTo mostly names the account, and at times none or a wrong one.
func (c *cluster) consentTo(a *modelAccount, d *modelDevice) string {
	switch roll := c.random.IntN(10); {
	case roll == 0:
		return d.account.id
	case roll == 1 || a == nil:
		return ""
	}
	return a.id
}

func (c *cluster) activate(d *modelDevice) {
	if d.ended != "" {
		c.compare("ended", d.ended, c.sessions[d].Get("/v1/me").Text("reason"))
	}
	who, field, proof := "device", "deviceId", fmt.Sprint(c.name, "-device-", slices.Index(c.devices, d))
	if d.signsInBy != nil {
		who, field, proof = "mini app", "telegramInitData", d.signsInBy.proof
	}
	reply, words := c.world.activate(field, proof).OK(), map[bool]string{true: "created", false: "found"}
	c.sessions[d] = c.signedIn(reply)
	c.compare(who, words[d.activate(c.sessions[d].ID)], words[reply.Text("created") == "true"])
	assert.Equal(c.t, d.account.id, c.sessions[d].ID, c.trail())
}

// compare leaves out what follows a colon, which only tells the model's branches apart.
func (c *cluster) compare(step, want, got string) {
	c.history = append(c.history, step+" "+want)
	if want, _, _ = strings.Cut(want, ":"); want != got {
		c.t.Errorf("got %q %s", got, c.trail())
	}
}

func (c *cluster) trail() string {
	return fmt.Sprintf("with -seed %d, in %s, where the model has %q", *seed, c.name, c.history[max(len(c.history)-8, 0):])
}

// gist is a reply to a link, an unlink or a recovery in the model's words.
func gist(reply apptest.Reply) string {
	if reply.Status != 200 {
		return reply.Outcome()
	}
	words := cmp.Or(reply.Text("status"), reply.Text("device"))
	if reply.Text("releases") == "true" {
		words += " released"
	}
	if reply.Text("strands") == "true" {
		words += " stranded"
	}
	return words
}
