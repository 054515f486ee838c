package console

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/guildhall/guildhall/internal/http/console/form"
	"github.com/guildhall/guildhall/internal/http/web"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/page"
)

// visit is one request for a page.
type visit struct {
	*Console
	call *web.Call[staff.Actor]
	w    http.ResponseWriter
	r    *http.Request

	// actor is zero until the session has been checked.
	actor staff.Actor
	csrf  string
	// problem is a refusal that the page shows at its top; status is then the refusal's.
	problem string
	status  int
	// nicknames holds those of the players on the page, by id.
	nicknames map[string]string
}

func (v *visit) ctx() context.Context { return v.call }

func (v *visit) zone() *time.Location { return v.Calendar.Zone() }

// href returns the address of one of the game's pages.
func (v *visit) href(path string, query ...url.Values) string {
	if len(query) > 0 && len(query[0]) > 0 {
		path += "?" + query[0].Encode()
	}
	return Root(v.Name) + path
}

// here returns the page's own address below the game's root, to come back to.
func (v *visit) here() string {
	query := v.r.URL.Query()
	query.Del(doneParam)
	return strings.TrimPrefix(v.href(strings.TrimPrefix(v.r.URL.EscapedPath(), Root(v.Name)), query), Root(v.Name))
}

// live reports whether the page's script asks, and will use only the parts marked data-live.
func (v *visit) live() bool { return v.r.Header.Get("X-Live") != "" }

func (v *visit) may(name string) bool {
	_, err := v.Actions.Find(v.actor, name)
	return err == nil
}

func (v *visit) mayRead(name string) bool {
	_, err := v.Tables.Find(v.actor, name)
	return err == nil
}

// read returns the first rows of a table.
func (v *visit) read(name string, limit int32, filters ...string) (table.Page, error) {
	return v.Tables.Read(v.ctx(), v.DB.Main, v.actor, table.Query{Selection: table.Selection{Name: name, Filter: filters}, Request: page.Request{Limit: limit}})
}

// run runs an action within its own time limit.
func run[In, Out any](v *visit, a *action.Action[In, Out], in In) (Out, error) {
	ctx, cancel := v.within(a.Spec)
	defer cancel()
	return a.Run(ctx, v.actor, in)
}

func (v *visit) within(spec action.Spec) (context.Context, context.CancelFunc) {
	return context.WithTimeout(v.ctx(), cmp.Or(spec.Timeout, web.RequestTimeout))
}

func (v *visit) show(title string, content templ.Component) error {
	return render(v.w, v.r, cmp.Or(v.status, http.StatusOK), layout(v, title, content))
}

// render writes nothing unless the whole page could be drawn.
func render(w http.ResponseWriter, r *http.Request, status int, page templ.Component) error {
	var html bytes.Buffer
	if err := page.Render(context.WithoutCancel(r.Context()), &html); err != nil {
		return fmt.Errorf("draw a page: %w", err)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // The client may have gone.
	return nil
}

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, v.href(path), http.StatusSeeOther)
	return nil
}

// refused keeps a refusal for the page that is about to be shown again: at its field in one of the
// forms, or else at the top. It passes any other error on.
func (v *visit) refused(err error, forms ...*form.Node) error {
	if _, ok := errors.AsType[*fault.Error](err); !ok {
		return err
	}
	problem := v.call.Refuse(err)
	v.status = problem.Status
	if !slices.ContainsFunc(forms, func(fields *form.Node) bool { return fields.Blame(err) }) {
		v.problem = form.Sentence(problem.Detail)
	}
	return nil
}

func (v *visit) showError(err error) error {
	problem := v.call.Refuse(err)
	if v.status = problem.Status; v.actor.Role == "" {
		return render(v.w, v.r, v.status, notice("You are not signed in", form.Sentence(problem.Detail), v.signInHref()))
	}
	return v.show(problem.Title, errorPage(v, problem.Title, form.Sentence(problem.Detail)))
}

func (v *visit) notFound() error {
	return fault.New(fault.NotFound, "page_not_found", "there is no such page")
}

func (v *visit) cleanUp() {
	if v.r.MultipartForm != nil {
		_ = v.r.MultipartForm.RemoveAll()
	}
}

// signInHref leads back to the page whose form was sent after the session had ended.
func (v *visit) signInHref() string {
	from, err := url.Parse(v.r.Referer())
	if err != nil || !isBelow(from.RequestURI(), v.href("/")) || from.Path == v.href("/sign-in") {
		return "/"
	}
	return "/?" + url.Values{nextParam: {from.RequestURI()}}.Encode()
}
