package opsapi

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"riverqueue.com/riverui"

	"github.com/guildhall/guildhall/internal/game"
	"github.com/guildhall/guildhall/internal/http/web"
	"github.com/guildhall/guildhall/internal/ops/access"
	"github.com/guildhall/guildhall/internal/ops/audit"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// JobsPath is where River UI is served.
const JobsPath = "/jobs"

// NewJobsUI returns River UI, for admins only. It works until ctx ends.
func NewJobsUI(ctx context.Context, frame game.Frame, gate *web.Gate, tokens *access.Tokens) (http.Handler, error) {
	ui, err := riverui.NewHandler(&riverui.HandlerOpts{
		Endpoints: riverui.NewEndpoints(frame.Jobs.River(), nil), Logger: frame.Jobs.Logger(), Prefix: JobsPath,
	})
	if err == nil {
		err = ui.Start(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("start River UI: %w", err)
	}
	return AdminOnly(frame, gate, tokens, ui), nil
}

// AdminOnly guards pages that are not actions. A browser signs in with any name, and a token as
// the password. Whatever is not a read is audited before it is passed on.
func AdminOnly(frame game.Frame, gate *web.Gate, tokens *access.Tokens, next http.Handler) http.Handler {
	// Browsers resend a password by themselves, also when another site makes the request.
	origins := http.NewCrossOriginProtection()
	admit := func(r *http.Request) error {
		if err := gate.TakePage(humago.NewContext(nil, r, nil)); err != nil {
			return err
		}
		token, isBearer := web.BearerToken(r.Header.Get("Authorization"))
		if !isBearer {
			_, token, _ = r.BasicAuth()
		}
		actor, err := tokens.Authenticate(r.Context(), token)
		switch {
		case err != nil:
			return err
		case actor.Role != staff.Admin:
			return fault.New(fault.Forbidden, "forbidden", "this page is for admins")
		case origins.Check(r) != nil:
			return fault.New(fault.Forbidden, "cross_origin", "another site cannot make this request")
		case r.Method == http.MethodGet || r.Method == http.MethodHead:
			return nil
		}
		return audit.Record(r.Context(), frame.DB.Main, audit.Deed{
			At: frame.Clock.Now(), Actor: actor, Action: "page.request", Changes: []audit.Change{{Target: r.Method + " " + r.URL.EscapedPath()}},
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
		if err := admit(r); err != nil {
			web.ProblemOf(err).Send(w.Header().Set, func(status int) {
				w.Header().Set("WWW-Authenticate", `Basic realm="Guildhall: any name, and an admin token as the password"`)
				w.WriteHeader(status)
			}, w)
			return
		}
		next.ServeHTTP(w, r)
	})
}
