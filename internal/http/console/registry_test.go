package console_test

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
)

func has(role staff.Role, roles []staff.Role) bool {
	return role == staff.Admin || slices.Contains(roles, role)
}

func TestEachRoleIsRefusedWhatItLacks(t *testing.T) {
	w := newWorld(t)
	entries := w.App().Actions.Entries()
	for _, role := range append(staff.Everyone(), staff.Admin) {
		v, actor := signIn(t, w.Game, string(role)+"@example.com", role), staff.Actor{Role: role}
		token := url.Values{"csrf": {v.csrf()}}
		opens := func(allowed bool, paths ...string) {
			for _, path := range paths {
				assert.Equal(t, map[bool]int{true: 200, false: 403}[allowed], v.get(root+path).status, "%s opening %s", role, path)
			}
		}
		posts := func(allowed bool, path string, values url.Values) {
			assert.Equal(t, !allowed, v.staying().post(root+path, values).status == 403, "%s posting to %s", role, path)
		}
		may := func(name string) bool {
			entry := entries[slices.IndexFunc(entries, func(e action.Entry) bool { return e.Name == name })]
			return entry.Personal || has(role, entry.Roles)
		}

		for _, spec := range w.App().Tables.All() {
			opens(has(role, spec.Roles), "/tables/"+spec.Name, w.rowPage(spec), "/actions/tables.export?format=csv&name="+spec.Name)
		}
		for _, entry := range entries {
			opens(may(entry.Name), "/actions/"+entry.Name)
			posts(may(entry.Name), "/actions/"+entry.Name, token)
		}
		for path, needs := range w.ownPages() {
			if opens(may(needs), path); needs == "mail.send" {
				posts(may(needs), path, url.Values{"csrf": token["csrf"], "ids": {w.player.ID}})
			}
		}
		posts(may("players.search"), "/find", url.Values{"csrf": token["csrf"], "query": {"a"}})
		for _, kind := range w.App().Settings.Kinds(staff.Local("test")) {
			for _, path := range w.settingPages(kind) {
				opens(has(role, staff.Readers()) || kind.EditableBy(actor), path)
				posts(kind.EditableBy(actor), path, url.Values{"csrf": token["csrf"], "op": {"publish"}, "_key": {"k"}, "name": {"new"}, "yaml": {"{}"}})
			}
		}

		var menu, shown []string
		for _, path := range gjson.Get(w.Ops.As(w.Token(w.App(), role)).Get("/ops/v1/menu").OK().Body, "sections.#.items.#.path|@flatten").Array() {
			opens(true, path.Str)
			menu = append(menu, root+path.Str)
		}
		for _, link := range v.get(root+"/").is(200).where("class", "sections").all("a") {
			shown = append(shown, link.attrs["href"])
		}
		assert.Equal(t, menu, shown, role)
	}
}

func TestAHiddenColumnIsOnNoPage(t *testing.T) {
	w := newWorld(t)
	for _, role := range append(staff.Everyone(), staff.Admin) {
		v, seen := signIn(t, w.Game, string(role)+"@example.com", role), strings.Builder{}
		for _, path := range w.pages() {
			seen.WriteString(v.get(root + path).body)
		}
		for _, spec := range w.App().Tables.All() {
			for _, column := range spec.Columns {
				if column.VisibleTo(staff.Actor{}) {
					continue
				}
				// The longest word of the value, which newWorld has put nowhere else.
				words := regexp.MustCompile(`[\w-]+`).FindAllString(w.newest[spec.Name].Get(0, column.Name).Text, -1)
				require.NotEmpty(t, words, "newWorld leaves %s of %s empty", column.Name, spec.Name)
				secret := slices.MaxFunc(words, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
				visible := has(role, spec.Roles) && column.VisibleTo(staff.Actor{Role: role})
				export := v.get(root + "/actions/tables.export?format=csv&name=" + spec.Name).body
				for where, text := range map[string]string{"the pages": seen.String(), "the export": export} {
					assert.Equal(t, visible, strings.Contains(text, secret), "%s sees %s of %s in %s", role, column.Name, spec.Name, where)
				}
				for _, query := range []string{"?filter=" + column.Name + ":null:false", "?sort=" + column.Name} {
					assert.Equal(t, !visible, v.get(root+"/tables/"+spec.Name+query).status == 403, "%s asking %s%s", role, spec.Name, query)
				}
			}
		}
	}
}

func TestPlayersTextStaysText(t *testing.T) {
	w := newWorld(t)
	v := signIn(t, w.Game, "ada@example.com", staff.Admin)
	shown := []page{
		v.post(root+"/find", url.Values{"csrf": {v.csrf()}, "query": {"nobody" + markup}}).says(markup),
		v.get(root + "/players/" + w.player.ID).says(markup),
		v.get(root + "/tables/saves/row?key=slot&playerId=" + w.player.ID).says(`></textarea><img src=x>`),
		v.get(root + "/tables/mail?filter=" + url.QueryEscape("title:contains:"+markup)).says(markup),
		v.get(root+"/mail/write?everyone").press("Preview", "title", markup, "body", markup, "reason", markup).says(markup),
	}
	for _, path := range w.pages() {
		shown = append(shown, v.get(root+path).is(200))
	}
	for _, p := range shown {
		for _, raw := range []string{"<img src=x", "<img/src=x", `'">`} {
			assert.Zero(t, strings.Count(p.body, raw), "%s holds %s", p.address, raw)
		}
	}
}

// junk is what no field expects.
var junk = []string{"", "\x00", "\xff\xfe", "-1", "99999999999999999999", "0000-00-00T00:00", "[{*a: %s'", "a/../b?c#d", strings.Repeat("長", 1500)}

func TestJunkInAQueryIsNeverA500(t *testing.T) {
	w := newWorld(t)
	v := signIn(t, w.Game, "ada@example.com", staff.Admin).staying()
	try := func(address string) {
		assert.Less(t, v.get(address).status, 500, "%.300s", address)
	}
	paths := map[string][]string{
		"/": {"next"}, "/sign-in/oidc": {"next"}, "/sign-in/oidc/callback": {"state", "code"}, root + "/sign-in": {"link"},
		root + "/": {"days", "by", "resource", "done"}, root + "/mail/write": {"list", "player"},
		root + "/tables/players": {"filter", "sort", "cursor", "field", "op", "value"},
	}
	for _, spec := range w.App().Tables.All() {
		paths[root+w.rowPage(spec)] = spec.Key
	}
	for _, entry := range w.App().Actions.Entries() {
		path := root + "/actions/" + entry.Name
		for _, member := range entry.Form.Members {
			if entry.Method == http.MethodGet || entry.HasParameter(member.Name) {
				paths[path] = append(paths[path], member.Name)
			}
		}
	}
	paths[root+"/actions/wallet.grant"] = append(paths[root+"/actions/wallet.grant"], "back", "rewards", "reason")
	for _, text := range junk {
		for address, names := range paths {
			path, rawQuery, _ := strings.Cut(address, "?")
			together := url.Values{}
			for _, name := range names {
				query, err := url.ParseQuery(rawQuery)
				require.NoError(t, err)
				query[name], together[name] = []string{text}, []string{text}
				try(path + "?" + query.Encode())
			}
			if len(names) > 1 {
				try(path + "?" + together.Encode())
			}
		}
		for _, path := range []string{"/", "/tables/", "/actions/", "/players/", "/settings/", "/settings/leaderboard/"} {
			try(root + path + url.PathEscape(text))
		}
		for _, column := range []string{"id", "nickname", "createdAt"} {
			try(root + "/tables/players?filter=" + url.QueryEscape(column+":eq:"+text))
		}
	}
}

func TestJunkInAFormIsNeverA500(t *testing.T) {
	w := newWorld(t)
	v := signIn(t, w.Game, "ada@example.com", staff.Admin)
	editor, letter := v.get(root+"/settings/leaderboard/weekly"), v.get(root+"/mail/write?player="+w.player.ID).press("Add to Rewards")
	reward := []string{"rewards[0].resource", "coins", "rewards[0].amount", "1", "reason", "why"}
	// These are filled in, so that the junk is the only fault and gets as far as it can.
	forms := []filled{
		{root + "/find", url.Values{"csrf": {v.csrf()}, "query": {"a"}}}, v.get(root + "/mail").form("Check the list"),
		editor.form("Review changes"), editor.form("Add to Rewards"), editor.form("YAML"), editor.press("YAML").form("Form"),
		editor.press("Review changes").form("Publish", "reason", "why"), editor.press("Review changes").form("Back to editing"),
		v.get(root+"/settings/resource").press("Review changes", "name", "gems").form("Publish", "reason", "why", "publishAt", "2028-01-01T00:00"),
		letter.press("Preview", append(reward, "title", "Hello")...).form("Send to 1 player"),
		v.get(root+"/actions/wallet.grant?id="+w.player.ID).form("Grant", reward...),
	}
	whole := len(forms)
	for _, path := range w.pages() {
		if p := v.get(root + path); strings.HasPrefix(path, "/actions/") && strings.Contains(p.body, `name="_key"`) {
			f := filled{p.address, p.where("name", "_key").parent.values()}
			for name := range f.values {
				if f.values.Get(name) == "" && slices.Contains([]string{"reason", "name", "login"}, name) {
					f.values.Set(name, "why")
				}
			}
			forms = append(forms, f)
		}
	}
	for i, f := range forms {
		for _, name := range slices.Sorted(maps.Keys(f.values)) {
			// A reason that is accepted would carry an action out, and leave nothing for the next field's junk to act on.
			if name == "csrf" || i >= whole && name == "reason" {
				continue
			}
			for _, text := range junk {
				values := maps.Clone(f.values)
				if values.Has("_key") {
					values.Set("_key", rand.Text())
				}
				values.Set(name, text)
				status := v.staying().post(f.action, values).status
				assert.True(t, status < 500 && status != 401, "%d from %s with %s=%.50q", status, f.action, name, text)
			}
		}
	}
	for _, kind := range []string{"multipart/form-data", "multipart/form-data; boundary=b", "application/x-www-form-urlencoded", "application/json", ";"} {
		for _, path := range []string{"/mail", "/actions/files.upload", "/find"} {
			assert.Less(t, v.with("Content-Type", kind).do(http.MethodPost, root+path, "--b\r\n%zz;").status, 500, "%s as %s", path, kind)
		}
	}
}
