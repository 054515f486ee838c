package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/xuri/excelize/v2"

	"github.com/guildhall/guildhall/internal/platform/config"
)

// shell runs commands in one environment.
type shell struct {
	t   *testing.T
	env config.Env
}

func (s shell) ops(args ...string) string {
	s.t.Helper()
	return output(s.t, s.env, append([]string{"ops"}, args...)...)
}

func (s shell) fails(want string, args ...string) string {
	s.t.Helper()
	err := run(s.t.Context(), s.env, io.Discard, append([]string{"ops"}, args...)...)
	require.ErrorContains(s.t, err, want)
	return err.Error()
}

func (s shell) file(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), name)
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (s shell) first(table, column string, args ...string) string {
	s.t.Helper()
	return gjson.Get(s.ops(append([]string{"table", table, "--format", "json", "--limit", "1"}, args...)...), column).String()
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

func TestOperatorsRunTheGameFromTheirTerminal(t *testing.T) {
	t.Parallel()
	env := config.Env{"GUILDHALL_DIR": t.TempDir()}
	startDev(t, env.Get("DIR"))
	output(t, env, "simulate", "--scenario", "live-game", "--players", "200")
	for name, test := range map[string]func(*testing.T, shell){
		"tables": testTables, "exports": testExports, "actions": testActions, "files": testFiles, "text": testHostileText,
		"approval": testApproval, "address": testAddress, "notice": testNotice, "invitation": testInvitation,
	} {
		t.Run(name, func(t *testing.T) { test(t, shell{t, env}) })
	}
}

func testTables(t *testing.T, s shell) {
	assert.Regexp(t, `(?m)^players +Every account$`, s.ops("tables"))
	assert.Len(t, lines(s.ops("table", "players")), 51)
	assert.Len(t, lines(s.ops("table", "players", "--filter", "bot:eq:false", "--limit", "0", "--format", "json")), 200)
	assert.Len(t, lines(s.ops("table", "players", "--filter", "country:eq:XX")), 1)

	ids := lines(s.ops("table", "ledger", "--sort", "id", "--limit", "1003", "--format", "json"))
	require.Len(t, ids, 1003)
	for i := 1; i < len(ids); i++ {
		require.Less(t, gjson.Get(ids[i-1], "id").Int(), gjson.Get(ids[i], "id").Int())
	}
	for _, row := range lines(s.ops("table", "players", "--filter", "country:in:JP,KR", "--filter", "platform:eq:ios", "--format", "json")) {
		assert.Regexp(t, `"country":"(JP|KR)","platform":"ios"`, row)
	}
	s.fails("did you mean players?", "table", "playrs")
	s.fails("invalid_field: filter", "table", "players", "--filter", "country:like:J")
	s.fails("--format", "table", "players", "--format", "pdf")
	s.fails("--limit", "table", "players", "--limit", "-1")
	s.fails("--limit", "table", "players", "--limit", "5", "--format", "csv")
}

func testExports(t *testing.T, s shell) {
	assert.Len(t, lines(s.ops("table", "players", "--filter", "bot:eq:false", "--format", "csv")), 201)
	file := filepath.Join(t.TempDir(), "players.xlsx")
	assert.Empty(t, s.ops("table", "players", "--filter", "bot:eq:false", "--format", "xlsx", "--output", file))
	book, err := excelize.OpenFile(file)
	require.NoError(t, err)
	defer book.Close()
	rows, err := book.GetRows(book.GetSheetName(0))
	require.NoError(t, err)
	assert.Len(t, rows, 201)
	assert.Len(t, lines(s.ops("run", "tables.export", "name=players", "filter=['country:eq:XX', 'platform:eq:ios']")), 1)
}

func testActions(t *testing.T, s shell) {
	assert.Regexp(t, `(?m)^mail.send +Send mail`, s.ops("actions"))
	assert.Regexp(t, `(?m)^title +string +required`, s.ops("actions", "mail.send"))

	player := s.first("players", "id")
	balance := func() int64 { return gjson.Get(s.ops("run", "wallet.get", "id="+player), "balances.gems").Int() }
	before := balance()
	for range 2 {
		s.ops("run", "wallet.grant", "id="+player, "rewards=[{resource: gems, amount: 9007199254740993}]", "--key", "once")
	}
	assert.Equal(t, before+9007199254740993, balance())

	letter := s.file("mail.yaml", "title: replaced\nbody: a=b\nplayerIds: ["+player+"]\n")
	assert.Contains(t, s.ops("run", "mail.send", "title=007", "paidFor=true", "--input", letter), "\n  \"sent\": 1\n")
	assert.Contains(t, s.ops("table", "mail", "--format", "json", "--limit", "1"), `"title":"007","body":"a=b"`)

	root := newRoot(s.env)
	root.SetArgs([]string{"ops", "run", "mail.send", "--input", "-"})
	root.SetIn(strings.NewReader(`{"title":"\ud83d\udd25","playerIds":["` + player + `"]}`))
	root.SetOut(io.Discard)
	require.NoError(t, root.ExecuteContext(t.Context()))
	assert.Equal(t, "🔥", s.first("mail", "title"))

	s.ops("run", "config.put", "kind=leaderboard", "name=keys", "value={keep: sum}")
	s.ops("run", "config.delete", "kind=leaderboard", "name=keys", "reason=a & b")
	assert.Equal(t, "a & b", s.first("audit", "reason"))

	assert.NotContains(t, s.fails("unknown_resource: ", "run", "wallet.grant", "id="+player, "rewards=[{resource: gold, amount: 1}]"), "--key")
	s.fails("did you mean mail.send?", "run", "mail.sned")
	s.fails("did you mean days?", "run", "stats.overview", "day=3")
	s.fails("did you mean days?", "run", "stats.overview", "--input", s.file("in.json", `{"day":3}`))
	s.fails("invalid_field: days", "run", "stats.overview", "days=many")
	s.fails("days: has no value", "run", "stats.overview", "days=")
	s.fails("given twice", "run", "stats.overview", "days=1", "days=2")
	s.fails("expected field=value", "run", "stats.overview", "3")
	s.fails("expected an object", "run", "stats.overview", "--input", s.file("in.yaml", "[3]"))
	s.fails("id is required", "run", "wallet.get")
}

func testFiles(t *testing.T, s shell) {
	const content = "[kept,   as it is]"
	uploaded := s.ops("run", "files.upload", "name=a.json", "--file", s.file("a", content))
	assert.Equal(t, content, s.ops("run", "files.download", "id="+gjson.Get(uploaded, "id").String()))
	s.fails("name it with --file", "run", "files.upload", "name=a.json")
	s.fails("not a plain file", "run", "files.upload", "name=a.json", "--file", t.TempDir())
	s.fails("takes no upload", "run", "stats.recent", "--file", "a")

	s.fails("create ", "run", "tokens.create", "name=lost", "role=viewer", "--output", filepath.Join(t.TempDir(), "no", "folder"))
	assert.NotContains(t, s.ops("table", "tokens"), "lost", "an action does not run if its reply cannot be kept")
}

func testHostileText(t *testing.T, s shell) {
	const title = "a\x1b[2J\u009b\u202e\u2066\x7f\r\nb"
	reply := s.ops("run", "mail.send", "title="+title, "playerIds=["+s.first("players", "id")+"]")
	filter := "id:eq:" + gjson.Get(reply, "id").String()
	assert.Contains(t, s.ops("table", "mail", "--filter", filter), `a\u001b[2J\u009b\u202e\u2066\u007f\u000d\nb`)
	assert.Equal(t, title, s.first("mail", "title", "--filter", filter))
	assert.Regexp(t, `^[ -~\n]+$`, s.ops("table", "mail", "--format", "json", "--filter", filter))
	assert.Regexp(t, `^[ -~\n]+$`, s.ops("run", "tables.read", "name=mail", "filter="+filter))
}

func testInvitation(t *testing.T, s shell) {
	link := output(t, s.env, "staff", "invite", "ada@example.com", "--role", "support")
	assert.Regexp(t, `^http://127.0.0.1:\d+/\S+\n$`, link)
	assert.Regexp(t, `ada@example.com +.*support`, s.ops("table", "staff"))
}

func testApproval(t *testing.T, s shell) {
	support := shell{t, config.Env{
		"GUILDHALL_DIR":   s.env.Get("DIR"),
		"GUILDHALL_TOKEN": strings.TrimSpace(output(t, s.env, "token", "create", "--name", "desk", "--role", "support")),
	}}
	support.fails("this token can run no action named", "run", "clock.advance", "by=1h")
	gift := []string{"run", "mail.send", "title=Sorry", "playerIds=[" + s.first("players", "id") + "]", "rewards=[{resource: gems, amount: 5000}]"}
	key := regexp.MustCompile(`--key (\S+)`).FindStringSubmatch(support.fails("approval_pending: ", gift...))
	require.Len(t, key, 2)
	s.ops("run", "approvals.approve", "id="+s.first("approvals", "id"))
	support.ops(append(gift, "--key", key[1])...)
	assert.Len(t, lines(s.ops("table", "mail", "--format", "json", "--filter", "title:eq:Sorry")), 1)
}

func testAddress(t *testing.T, s shell) {
	process, err := (&target{env: s.env, dir: s.env.Get("DIR")}).load()
	require.NoError(t, err)
	token := strings.TrimSpace(output(t, s.env, "token", "create", "--name", "far", "--role", "viewer"))
	wrong := httptest.NewServer(http.NotFoundHandler())
	defer wrong.Close()
	url := process.ConsoleOrigin()

	shell{t, config.Env{"GUILDHALL_TOKEN": token, "GUILDHALL_OPS_ADDR": process.OpsAddr}}.ops("tables", "--game", "demo")
	shell{t, config.Env{"GUILDHALL_TOKEN": token, "GUILDHALL_OPS_ADDR": wrong.Listener.Addr().String(), "GUILDHALL_OPS_URL": url}}.ops("tables")
	misled := shell{t, config.Env{"GUILDHALL_TOKEN": token, "GUILDHALL_OPS_URL": wrong.URL}}
	misled.ops("tables", "--url", url+"/")
	misled.fails("answered 404", "tables")
	misled.fails("expected an address", "tables", "--url", "ops.example.com")
	s.fails("game_not_found: ", "tables", "--game", "other")
	shell{t, config.Env{"GUILDHALL_OPS_URL": url}}.fails("GUILDHALL_TOKEN", "tables")
}

func testNotice(t *testing.T, s shell) {
	folder := filepath.Join(t.TempDir(), "resource")
	require.NoError(t, os.Mkdir(folder, 0o700))
	setting := filepath.Join(folder, "tickets.yaml")
	require.NoError(t, os.WriteFile(setting, []byte("held: server\n"), 0o600))
	const notice = "reason: A new event\ntime: 2030-01-01T00:00:00Z\nscope: Everyone\nrollbackPlan: Delete it\nowner: Ada\n"
	require.ErrorContains(t, run(t.Context(), s.env, io.Discard, "config", "apply", setting, "--notice", s.file("n.yaml", notice)), "verification")
	assert.Contains(t, output(t, s.env, "config", "apply", setting, "--notice", s.file("n.yaml", notice+"verification: Grant one\n")), "1 changed")
	assert.Equal(t, "resource/tickets", s.first("change-notices", "settings"))
}

// failingServer declares one table and one action, and leaves them to handler.
func failingServer(t *testing.T, handler http.HandlerFunc) shell {
	mux := http.NewServeMux()
	mux.Handle("/", handler)
	mux.HandleFunc("/ops/v1/tables", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"tables":[{"name":"t"}]}`) })
	mux.HandleFunc("/ops/v1/actions", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"actions":[{"name":"a.b","keyed":true,"method":"POST","path":"/a"}]}`)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return shell{t, config.Env{"GUILDHALL_OPS_URL": server.URL, "GUILDHALL_TOKEN": "gld_x"}}
}

func TestADownloadThatIsCutOffLeavesTheFolderAsItWas(t *testing.T) {
	t.Parallel()
	s := failingServer(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(bytes.Repeat([]byte("row\n"), 10_000))
		panic(http.ErrAbortHandler)
	})
	old := s.file("t.csv", "yesterday's")
	s.fails("cut off", "table", "t", "--format", "csv", "--output", old)
	s.fails("cut off", "table", "t", "--format", "csv", "--output", old+".new")
	s.fails("cut off", "table", "t", "--format", "csv")
	content, err := os.ReadFile(old)
	require.NoError(t, err)
	assert.Equal(t, "yesterday's", string(content))
	files, err := os.ReadDir(filepath.Dir(old))
	require.NoError(t, err)
	assert.Len(t, files, 1)
}

func TestAWriteIsRepeatedOnlyOnTheServersWordAndWithItsKey(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		status                 int
		retryAfter, body, want string
		attempts               int
	}{
		"unavailable": {503, "0", `{"code":"unavailable","detail":"later"}`, "unavailable: later", 11},
		"long wait":   {503, "600", `{"code":"paused","detail":"later"}`, "paused: later", 1},
		"a proxy":     {503, "0", "<html>", "answered 503", 1},
		"failure":     {500, "", `{"code":"internal","detail":"\u001b[2J"}`, `internal: \u001b[2J`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			keys := make(chan string, 100)
			message := failingServer(t, func(w http.ResponseWriter, r *http.Request) {
				keys <- r.Header.Get("Idempotency-Key")
				w.Header().Set("Retry-After", test.retryAfter)
				w.WriteHeader(test.status)
				fmt.Fprint(w, test.body)
			}).fails(test.want, "run", "a.b")
			require.Len(t, keys, test.attempts)
			for range test.attempts {
				assert.Regexp(t, "--key "+<-keys+"$", message)
			}
		})
	}
}

func TestARedirectIsNotTakenForSuccess(t *testing.T) {
	t.Parallel()
	failingServer(t, http.RedirectHandler("/ops/v1/tables", http.StatusFound).ServeHTTP).fails("points to /ops/v1/tables", "run", "a.b")
}
