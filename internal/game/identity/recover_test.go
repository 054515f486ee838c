package identity_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/text/width"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/id"
)

func TestARecoveryCodeMovesAnAccountOnce(t *testing.T) {
	w := newWorld(t)
	lost, p := w.root(apple, "ann"), w.Player()
	peer, home := w.join(lost, apple, "ann")
	lost.Get("/v1/identities").Has("hasRecoveryCode", "false")
	replaced, code := newCode(lost.Client), newCode(lost.Client)
	for !strings.Contains(code, "0") || !strings.Contains(code, "1") {
		code = newCode(lost.Client)
	}
	assert.Regexp(t, `^([0-9A-Z]{4}-){4}[0-9A-Z]{4}$`, code)
	assert.NotContains(t, w.Log(), code)
	lost.Get("/v1/identities").Has("hasRecoveryCode", "true")

	for _, wrong := range []string{replaced, code[1:], code + "0", "真"} {
		redeem(p.Client, wrong, lost.ID).Fails(404, "code_not_found").At("code")
	}
	for _, typed := range []string{
		strings.ToLower(code), " " + strings.ReplaceAll(code, "-", " "), strings.ReplaceAll(code, "-", ""), width.Widen.String(strings.ToLower(code)),
		strings.NewReplacer("0", "O", "1", "l").Replace(code), strings.NewReplacer("0", "o", "1", "I", "-", "—").Replace(code),
	} {
		redeem(p.Client, typed, "").Has("[status,current.id,other.id]", `["confirmation_required",%q,%q]`, p.ID, lost.ID)
	}
	redeem(peer.Client, code, lost.ID).Has("status", `"linked"`)
	redeem(w.root(google, "bob").Client, code, lost.ID).Fails(409, "identity_claimed")
	w.live(lost, peer)

	rivals := w.Players(8)
	replies := apptest.Concurrently(8, func(i int) apptest.Reply { return redeem(rivals[i].Client, code, lost.ID) })
	assert.Equal(t, map[string]int{"200": 1, "404 code_not_found": 7}, apptest.Tally(replies))
	winner := rivals[slices.IndexFunc(replies, func(r apptest.Reply) bool { return r.Status == 200 })]
	w.ended("account_switched", winner)
	w.ended("account_moved", lost, peer)
	w.startsAfresh(lost)
	w.opens(peer, home)
	w.opens(winner, lost.ID).Get("/v1/identities").Has("[hasRecoveryCode,identities.#.[type,peers]]", `[false,[["apple",0]]]`)
}

func TestSupportMovesAnAccountAndRemovesAnIdentity(t *testing.T) {
	w := newWorld(t)
	support, viewer := w.Operator(staff.Support), w.Operator(staff.Viewer)
	lost, fresh := w.root(apple, "ann"), w.Player()
	code := newCode(lost.Client)
	move := func(by apptest.Client, account, to string) apptest.Reply {
		return by.Post("/ops/v1/players/"+account+"/move", `{"toPlayerId":%q,"reason":"ticket 7"}`, to)
	}
	assert.Equal(t, 403, move(viewer, lost.ID, fresh.ID).Status)
	move(support, lost.ID, lost.ID).Fails(422, "invalid_field").At("toPlayerId")
	move(support, lost.ID, id.New().String()).Fails(404, "player_not_found")
	move(support, id.New().String(), fresh.ID).Fails(404, "player_not_found")
	move(support, fresh.ID, lost.ID).Fails(409, "identity_claimed")

	move(support, lost.ID, fresh.ID).OK()
	move(support, lost.ID, fresh.ID).Fails(409, "no_device")
	w.ended("account_moved", lost)
	w.startsAfresh(lost)
	owner := w.opens(fresh, lost.ID)
	redeem(w.Player().Client, code, lost.ID).Fails(404, "code_not_found")
	audit := w.Ops.Table("audit", "action:eq:players.move").Has("rows.#.[actor,reason]", `[["support","ticket 7"],["support","ticket 7"]]`)
	assert.ElementsMatch(t, []string{"player/" + lost.ID, "player/" + fresh.ID}, audit.Texts("rows.#.target"))

	w.link(owner, google, "thief").OK()
	thief, home := w.join(owner, google, "thief")
	friend, _ := w.join(owner, apple, "ann")
	support.Table("identities", "type:eq:google").Has("rows.#.subject", `["thief"]`)
	assert.NotContains(t, viewer.Table("identities").Has("rows.#", "2").Body, "thief")
	code = newCode(thief.Client)
	path := "/ops/v1/players/" + owner.ID + "/identities/google"
	assert.Equal(t, 403, viewer.Delete(path).Status)
	support.Delete(path).OK()
	support.Delete(path).Fails(404, "identity_not_found")
	w.ended("by_operator", thief)
	redeem(w.opens(thief, home).Client, code, owner.ID).Fails(404, "code_not_found")
	w.live(owner, friend)
	w.link(w.opens(thief, home), google, "thief").Has("status", `"linked"`)
	w.Ops.Table("audit", "action:eq:identities.remove").Has("rows.#.[actor,target,before]", `[["support","player/%s","google"]]`, owner.ID)
}

func TestARecoveryUndoesWhatAThiefDid(t *testing.T) {
	w := newWorld(t)
	stolen, fresh := w.Player(), w.Player()
	code := newCode(stolen.Client)
	stolen.Post("/v1/identities/google/link", `{"token":%q}`, w.fakes.Token(google, "thief")).OK()
	stolen.Delete("/v1/me").OK()
	fresh.Post("/v1/recover", `{"code":%q,"switchTo":%q,"releaseIdentities":true}`, code, stolen.ID).Has("status", `"switched"`)
	owner := w.opens(fresh, stolen.ID)
	owner.Get("/v1/me").Has("deleteAt", "")
	owner.Get("/v1/identities").Has("identities", "[]")
}

func TestAMiniAppRecoversAnAccountAndTakesItsIdentityAlong(t *testing.T) {
	w := newWorld(t)
	activate := func(user string) (apptest.Client, string) {
		reply := w.Guest.Post("/v1/activate", `{"telegramInitData":%q,"package":"mini"}`, w.fakes.Token("telegram", user)).OK()
		return w.Guest.As(reply.Text("token")), reply.Text("player.id")
	}
	lost, account := activate("1")
	fresh, _ := activate("2")
	redeem(fresh, newCode(lost), account).Has("status", `"switched"`)
	_, recovered := activate("2")
	_, afresh := activate("1")
	assert.Equal(t, account, recovered)
	assert.NotEqual(t, account, afresh)
}
