package terminal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/ops/approval"
	"github.com/guildhall/guildhall/internal/ops/catalog"
	"github.com/guildhall/guildhall/internal/terminal/remote"
)

// Invocation asks to run an action.
type Invocation struct {
	Action string
	// Fields are name=value. They override those of the file Input, which is "-" for the standard input.
	Fields []string
	Input  string
	// Upload and Output name files.
	Upload, Output string
	// Key is the idempotency key; a new one unless given.
	Key string
}

func (t *Terminal) actions(ctx context.Context) ([]catalog.ActionInfo, error) {
	list, err := remote.Call[catalog.ActionList](ctx, t.api, remote.Request{Path: "/actions"})
	return list.Actions, err
}

func (t *Terminal) action(ctx context.Context, name string) (catalog.ActionInfo, error) {
	actions, err := t.actions(ctx)
	if err != nil {
		return catalog.ActionInfo{}, err
	}
	return pick(actions, func(info catalog.ActionInfo) string { return info.Name }, name, "this token can run no action named", "actions")
}

// Actions lists the actions that the token may run.
func (t *Terminal) Actions(ctx context.Context) error {
	actions, err := t.actions(ctx)
	if err != nil {
		return err
	}
	var list grid
	for _, info := range actions {
		list.add(info.Name, info.Summary)
	}
	return list.flush(t.out)
}

// Describe lists the fields of an action.
func (t *Terminal) Describe(ctx context.Context, name string) error {
	info, err := t.action(ctx, name)
	if err != nil {
		return err
	}
	fmt.Fprintf(t.out, "%s\n%s /ops/v1%s\n\n", escape(info.Summary), escape(info.Method), escape(info.Path))
	var list grid
	if info.Upload {
		list.add("--file", "file", "required", "The file to upload.")
	}
	for _, field := range info.Fields {
		need := "optional"
		if field.Required {
			need = "required"
		}
		list.add(field.Name, cmp.Or(field.Type, "any"), need, field.Description)
	}
	return list.flush(t.out)
}

// Run runs an action, and prints its reply.
func (t *Terminal) Run(ctx context.Context, call Invocation) error {
	info, err := t.action(ctx, call.Action)
	if err != nil {
		return err
	}
	values, err := gather(info, call, t.in)
	if err != nil {
		return err
	}
	request, err := place(info, values)
	switch {
	case err != nil:
		return err
	case info.Upload && call.Upload == "":
		return fmt.Errorf("%s takes a file; name it with --file", info.Name)
	case !info.Upload && call.Upload != "":
		return fmt.Errorf("--file: %s takes no upload; --input reads its fields from a file", info.Name)
	case info.Upload:
		file, size, err := openUpload(call.Upload)
		if err != nil {
			return err
		}
		defer file.Close()
		request.Upload = io.NewSectionReader(file, 0, size)
	}
	api := t.api
	if info.Keyed {
		api.Key = cmp.Or(call.Key, rand.Text())
	}
	return t.deliver(call.Output, func(out io.Writer) error {
		err := exchange(ctx, api, request, out)
		if err != nil && api.Key != "" && unsettled(err) {
			return fmt.Errorf("%w\nTo repeat it as the same request, add --key %s", err, api.Key)
		}
		return err
	})
}

// unsettled reports whether a write that ended in err may have happened, or still may.
func unsettled(err error) bool {
	problem, answered := errors.AsType[*remote.Problem](err)
	return !answered || problem.Status >= http.StatusInternalServerError || problem.Code == approval.CodePending
}

func openUpload(name string) (*os.File, int64, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("--file: %s is not a plain file", name)
	}
	file, err := os.Open(name)
	return file, info.Size(), err
}

func exchange(ctx context.Context, api remote.Client, request remote.Request, out io.Writer) error {
	response, err := api.Do(ctx, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.Header.Get("Content-Type") != "application/json" || response.Header.Get("Content-Disposition") != "" {
		return download(out, response)
	}
	var reply jsontext.Value
	if reply, err = io.ReadAll(response.Body); err == nil {
		err = reply.Indent(jsontext.WithIndent("  "))
	}
	if err != nil {
		return fmt.Errorf("read the reply: %w", err)
	}
	_, err = fmt.Fprintln(out, escapeLines(string(reply)))
	return err
}
