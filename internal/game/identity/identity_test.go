package identity_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const apple, google, telegram = "apple", "google", "telegram"

// world is a game with a fake of every provider.
type world struct {
	*apptest.Game
	fakes *apptest.Providers
	t     *testing.T
}

func newWorld(t *testing.T) world {
	t.Helper()
	fakes := apptest.NewProviders(t)
	return world{apptest.New(t, fakes.Configure, func(g *apptest.Game) { g.Config.LimitFactor = 1000 }), fakes, t}
}

func (w world) link(p apptest.Player, kind, subject string) apptest.Reply {
	return present(p.Client, kind, w.fakes.Token(kind, subject), "")
}

// root returns a new player who has linked the identity.
func (w world) root(kind, subject string) apptest.Player {
	w.t.Helper()
	p := w.Player()
	w.link(p, kind, subject).Has("status", `"linked"`)
	return p
}

// join returns a new device as a peer of the root, and the account that it had.
func (w world) join(root apptest.Player, kind, subject string) (peer apptest.Player, home string) {
	w.t.Helper()
	p := w.Player()
	present(p.Client, kind, w.fakes.Token(kind, subject), root.ID).Has("status", `"switched"`)
	return w.opens(p, root.ID), p.ID
}

// opens expects a device to activate into an account.
func (w world) opens(p apptest.Player, account string) apptest.Player {
	w.t.Helper()
	p = w.Guest.Activate(p.Device)
	assert.Equal(w.t, account, p.ID)
	return p
}

func (w world) startsAfresh(p apptest.Player) {
	w.t.Helper()
	w.activate("deviceId", p.Device).Has("created", "true")
}

func (w world) activate(field, proof string) apptest.Reply {
	return w.Guest.Post("/v1/activate", `{%q:%q,"package":"com.example.test"}`, field, proof)
}

func (w world) miniApp(subject string) apptest.Player {
	w.t.Helper()
	return w.signedIn(w.activate("telegramInitData", w.fakes.Telegram.InitData(subject)).OK())
}

func (w world) signedIn(r apptest.Reply) apptest.Player {
	return apptest.Player{Client: w.Guest.As(r.Text("token")), ID: r.Text("player.id"), RefreshToken: r.Text("refreshToken")}
}

func (w world) refresh(p apptest.Player) apptest.Reply {
	return w.Guest.Post("/v1/refresh", `{"refreshToken":%q}`, p.RefreshToken)
}

func (w world) ended(reason string, sessions ...apptest.Player) {
	w.t.Helper()
	for _, p := range sessions {
		assert.Equal(w.t, reason, p.Get("/v1/me").Fails(401, "signed_out").Text("reason"))
		assert.Equal(w.t, reason, w.refresh(p).Fails(401, "signed_out").Text("reason"))
	}
}

func (w world) live(sessions ...apptest.Player) {
	w.t.Helper()
	for _, p := range sessions {
		p.Get("/v1/me").Has("id", "%q", p.ID)
		w.refresh(p).OK()
	}
}

func present(c apptest.Client, kind, proof, switchTo string) apptest.Reply {
	return c.Post("/v1/identities/"+kind+"/link", `{"token":%q%s}`, proof, consent(switchTo))
}

func redeem(c apptest.Client, code, switchTo string) apptest.Reply {
	return c.Post("/v1/recover", `{"code":%q%s}`, code, consent(switchTo))
}

func consent(switchTo string) string {
	if switchTo == "" {
		return ""
	}
	return `,"switchTo":"` + switchTo + `"`
}

func newCode(c apptest.Client) string { return c.Post("/v1/me/recovery-code", "").OK().Text("code") }

func unlink(c apptest.Client, kind string, confirm bool) apptest.Reply {
	return c.Post("/v1/identities/"+kind+"/unlink", `{"confirm":%t}`, confirm)
}

// parts expects the preview and then the unlink to give this [device,releases,strands].
func (w world) parts(p apptest.Player, kind, want string) {
	w.t.Helper()
	const parting = "[device,releases,strands]"
	preview := p.Get("/v1/identities/"+kind+"/unlink").Has(parting, "%s", want)
	unlink(p.Client, kind, preview.Text("strands") == "true").Has(parting, "%s", want)
}

// lists expects the account's identities, each as [type,peers,joined].
func (w world) lists(p apptest.Player, want string) {
	w.t.Helper()
	p.Get("/v1/identities").Has("identities.#.[type,peers,joined]", "%s", want)
}
