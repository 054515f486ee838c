package access_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/access"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/pg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// invite returns the secret of a new link.
func invite(g *apptest.Game, login string, role staff.Role) string {
	_, link, _ := strings.Cut(g.Ops.Post("/ops/v1/staff", `{"login":%q,"role":%q}`, login, role).OK().Text("url"), "?link=")
	return link
}

type person struct {
	staff.Actor
	session, path string
}

func signIn(t *testing.T, g *apptest.Game, login string, role staff.Role) person {
	t.Helper()
	session, err := g.App().Access.Redeem(t.Context(), invite(g, login, role))
	require.NoError(t, err)
	actor, err := g.App().Access.Resume(t.Context(), session.Secret)
	require.NoError(t, err)
	return person{actor, session.Secret, "/ops/v1/staff/" + actor.Member.String()}
}

func (p person) token(t *testing.T, g *apptest.Game, role staff.Role) string {
	t.Helper()
	issued, err := g.App().Access.CreateOwnToken.Run(t.Context(), p.Actor, access.NewToken{Name: "laptop", Role: role})
	require.NoError(t, err)
	return issued.Secret
}

func TestOnlyTheNewestLinkWorksAndOnlyOnce(t *testing.T) {
	g := apptest.New(t)
	links := []string{invite(g, "ada@example.com", staff.Viewer), invite(g, "ada@example.com", staff.Viewer)}
	assert.Equal(t, 1, g.Count("staff_links WHERE expires_at BETWEEN now() AND now() + interval '30 minutes'"))
	for wanted, link := range links {
		refused := 0
		for _, err := range apptest.Concurrently(8, func(int) error { _, err := g.App().Access.Redeem(t.Context(), link); return err }) {
			if fault.Is(err, "link_used") {
				refused++
			}
		}
		assert.Equal(t, []int{8 - wanted, wanted}, []int{refused, g.Count("staff_sessions")})
	}
}

func TestLinksSessionsAndTokensAreStoredAsHashes(t *testing.T) {
	g := apptest.New(t)
	ada := signIn(t, g, "ada@example.com", staff.Support)
	token := ada.token(t, g, staff.Support)
	assert.Regexp(t, `^gld_\w{26}$`, token)
	for table, secret := range map[string]string{"staff_sessions": ada.session, "operator_tokens": token, "staff_links": invite(g, "bob@example.com", staff.Viewer)} {
		assert.Equal(t, 1, g.Count(table+" WHERE hash = sha256('"+secret+"')"), table)
		for _, table := range []string{table, "audit", "idempotency_keys"} {
			assert.Zero(t, g.Count(table+" t WHERE strpos(t::text, '"+secret+"') > 0"), table)
		}
		assert.NotContains(t, g.Log(), secret)
	}
	assert.Equal(t, 1, g.Count("operator_tokens WHERE name = 'laptop' AND expires_at BETWEEN now() + interval '89 days' AND now() + interval '91 days'"))
	g.Exec("UPDATE operator_tokens SET expires_at = now() WHERE name = 'laptop'")
	g.Ops.As(token).Get("/ops/v1/menu").Fails(401, "invalid_token")
}

func TestATokenNeverExceedsItsOwnersPresentRole(t *testing.T) {
	g := apptest.New(t)
	ada := signIn(t, g, "ada@example.com", staff.Admin)
	admin, support := g.Ops.As(ada.token(t, g, staff.Admin)), g.Ops.As(ada.token(t, g, staff.Support))
	minted := g.Ops.As(admin.Post("/ops/v1/tokens", `{"name":"child","role":"admin"}`).OK().Text("token"))
	for _, c := range [][2]string{{"finance", "viewer"}, {"support", "support"}, {"viewer", "viewer"}, {"release", ""}, {"admin", "support"}} {
		g.Ops.Put(ada.path+"/role", `{"role":%q}`, c[0]).OK()
		admin.Get("/ops/v1/menu").Has("role", "%q", c[0])
		minted.Get("/ops/v1/menu").Has("role", "%q", c[0])
		if c[1] == "" {
			support.Get("/ops/v1/menu").Fails(401, "invalid_token")
		} else {
			support.Get("/ops/v1/menu").Has("role", "%q", c[1])
		}
	}
}

func TestOnlyAnAdminsTokenMakesTokens(t *testing.T) {
	g := apptest.New(t)
	for _, role := range staff.Everyone() {
		token := signIn(t, g, string(role)+"@example.com", role).token(t, g, role)
		g.Ops.As(token).Post("/ops/v1/tokens", `{"name":"child","role":%q}`, role).Fails(403, "forbidden")
		holder, err := g.App().Access.Authenticate(t.Context(), token)
		require.NoError(t, err)
		_, err = g.App().Access.CreateOwnToken.Run(t.Context(), holder, access.NewToken{Name: "child", Role: role})
		assert.True(t, fault.Is(err, "forbidden"), "%s: %v", role, err)
	}
}

func TestRemovalEndsSessionsLinksAndTokensForGood(t *testing.T) {
	g := apptest.New(t)
	ada := signIn(t, g, "ada@example.com", staff.Admin)
	token, link := g.Ops.As(ada.token(t, g, staff.Admin)), invite(g, "ada@example.com", staff.Admin)
	token.Delete(ada.path).Fails(409, "own_role")
	g.Ops.Delete(ada.path).OK()
	g.Ops.Delete(ada.path).Fails(404, "person_not_found")
	for range 2 { // Nor does a new invitation revive anything.
		token.Get("/ops/v1/menu").Fails(401, "invalid_token")
		_, err := g.App().Access.Resume(t.Context(), ada.session)
		assert.True(t, fault.Is(err, "signed_out"), err)
		_, err = g.App().Access.Redeem(t.Context(), link)
		assert.True(t, fault.Is(err, "link_used"), err)
		invite(g, "ada@example.com", staff.Admin)
	}
}

func TestWhatIsIssuedDuringARemovalIsNeverRevived(t *testing.T) {
	g := apptest.New(t)
	ada := signIn(t, g, "ada@example.com", staff.Support)
	g.Ops.Delete(ada.path).OK()
	// Her request had passed its check of the session by then.
	_, err := g.App().Access.CreateOwnToken.Run(t.Context(), ada.Actor, access.NewToken{Name: "late", Role: staff.Support})
	assert.True(t, fault.Is(err, "person_not_found"), err)

	for range 20 {
		invite(g, "ada@example.com", staff.Support)
		apptest.Concurrently(4, func(i int) (err error) {
			if i == 0 {
				g.Ops.Delete(ada.path).OK()
			} else if _, err = g.App().Access.Admit(t.Context(), []string{ada.Name}, ""); err != nil {
				assert.True(t, fault.Is(err, access.CodeNoRole), err)
			}
			return err
		})
		require.Zero(t, g.Count("staff_sessions"))
	}
}

func TestSigningAPersonOutKeepsTheirRoleAndTokens(t *testing.T) {
	g := apptest.New(t)
	ada, bob := signIn(t, g, "ada@example.com", staff.Support), signIn(t, g, "bob@example.com", staff.Support)
	token := g.Ops.As(ada.token(t, g, staff.Support))
	g.Ops.Post(ada.path+"/sign-out", `{}`).OK()
	_, err := g.App().Access.Resume(t.Context(), ada.session)
	assert.True(t, fault.Is(err, "signed_out"), err)
	_, err = g.App().Access.Resume(t.Context(), bob.session)
	require.NoError(t, err)
	token.Get("/ops/v1/menu").Has("role", `"support"`)
}

func TestTheConfigurationOwnsTheRolesThatItGives(t *testing.T) {
	g := apptest.New(t)
	ada := signIn(t, g, "ada@example.com", staff.Viewer)
	invite(g, "bob@example.com", staff.Support)
	g.Config.Games[0].Staff = []config.Member{{Login: "ada@example.com", Role: "finance"}}
	for range 2 {
		g.Restart()
		g.Ops.Get("/ops/v1/tables/staff").Has("rows.#.[role,configured]", `[["finance",true],["support",false]]`)
	}
	g.Ops.Get("/ops/v1/tables/audit?filter=action:eq:staff.configure").Has("rows.#.[before,after]", `[["viewer","finance"]]`)
	g.Ops.Put(ada.path+"/role", `{"role":"admin"}`).Fails(409, "role_is_configured")
	g.Ops.Delete(ada.path).Fails(409, "role_is_configured")

	promote := func(login string) error {
		_, err := g.App().Access.Invite.Run(t.Context(), staff.Local("test"), access.Invitation{Login: login, Role: staff.Admin})
		return err
	}
	assert.True(t, fault.Is(promote("ada@example.com"), "already_staff"))
	require.NoError(t, promote("bob@example.com"), "the command line is the way back in")
	g.Config.Games[0].Staff = nil
	g.Restart()
	g.Ops.Get("/ops/v1/tables/staff").Has("rows.#.[login,role]", `[["bob@example.com","admin"]]`)
}
