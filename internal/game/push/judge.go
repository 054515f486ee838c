package push

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/phrase"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/provider"
)

// Four bytes for each, and a link, fit the 4,096 that both providers allow.
const (
	titleRunes = 100
	bodyRunes  = 700
)

// judge decides on a batch of pushes, with their players locked.
type judge struct {
	*Service
	now      time.Time
	limit    *Limits
	optedOut map[id.ID]bool
	tokens   map[id.ID][]db.PushToken
	readers  map[id.ID]phrase.Reader
	admitted map[id.ID]int64
	releases map[quietPlace]time.Time
}

// quietPlace keys the end of quiet hours, which a whole broadcast shares.
type quietPlace struct {
	hours QuietHours
	zone  string
}

func (s *Service) newJudge(ctx context.Context, tx *pg.Tx, players []id.ID) (*judge, error) {
	q := db.New(tx)
	locked, err := q.PushPlayersLock(ctx, players)
	if err != nil {
		return nil, fmt.Errorf("lock players' limits: %w", err)
	}
	j := &judge{
		Service: s, now: s.frame.Clock.Now(), limit: s.limits.Only(),
		optedOut: map[id.ID]bool{}, admitted: map[id.ID]int64{}, releases: map[quietPlace]time.Time{},
	}
	// Only those who are locked may be sent anything, even if another has registered a token just now.
	players = make([]id.ID, len(locked))
	for i, row := range locked {
		players[i], j.optedOut[row.PlayerID] = row.PlayerID, row.OptedOut
	}
	counts, err := q.PushesAdmitted(ctx, db.PushesAdmittedParams{Players: players, Since: j.now.Add(-time.Duration(j.limit.Per))})
	if err != nil {
		return nil, fmt.Errorf("count recent pushes: %w", err)
	}
	for _, row := range counts {
		j.admitted[row.PlayerID] = row.Admitted
	}
	if j.tokens, err = s.liveTokens(ctx, tx, players); err != nil {
		return nil, err
	}
	j.readers, err = phrase.Readers(ctx, tx, players)
	return j, err
}

// weigh decides on a push, holds it, or gives it the calls to make.
func (j *judge) weigh(n *notice) {
	rule, whyNot := j.running(n.Rule)
	tokens, whyNone := j.reachable(n)
	switch {
	case rule == nil:
		n.decide(cancelled, whyNot)
	case j.players.Doors.Ban(n.PlayerID) != nil:
		n.decide(blocked, "")
	case j.optedOut[n.PlayerID]:
		n.decide(optedOut, "")
	case len(tokens) == 0:
		n.decide(noToken, whyNone)
	case !j.now.Before(n.ExpiresAt):
		n.decide(expired, n.Detail)
	case j.hold(n, rule.QuietHours):
	default:
		if err := j.word(n, rule, tokens); err != nil {
			n.decide(templateError, err.Error())
		} else if !j.admit(n) {
			per, _ := j.limit.Per.MarshalText()
			n.decide(rateLimited, fmt.Sprintf("the limit is %d in %s", j.limit.Pushes, per))
		}
	}
}

// reachable returns the tokens that have not answered yet and whose provider is configured.
func (j *judge) reachable(n *notice) (tokens []db.PushToken, whyNone string) {
	for _, token := range j.tokens[n.PlayerID] {
		if j.pushers[token.Provider] == nil {
			whyNone = token.Provider + " is not configured"
		} else if !slices.Contains(n.Answered, token.ID) {
			tokens = append(tokens, token)
		}
	}
	return tokens, whyNone
}

// hold puts a push off until quiet hours end, and reports whether it did.
func (j *judge) hold(n *notice, hours *QuietHours) bool {
	if hours == nil {
		return false
	}
	place := quietPlace{hours: *hours}
	for _, token := range j.tokens[n.PlayerID] {
		place.zone = cmp.Or(place.zone, token.Timezone)
	}
	release, known := j.releases[place]
	if !known {
		zone, err := clock.Zone(place.zone)
		if err != nil || place.zone == "" {
			zone = j.frame.Calendar.Zone()
		}
		release = hours.Release(j.now, zone)
		j.releases[place] = release
	}
	if !release.After(j.now) {
		return false
	}
	n.DueAt, n.ExpiresAt, n.Detail = release, n.ExpiresAt.Add(release.Sub(j.now)), "held for quiet hours"
	return true
}

// word writes the push for each device, in that device's language.
func (j *judge) word(n *notice, rule *Rule, tokens []db.PushToken) error {
	var values phrase.Values
	if err := json.Unmarshal(n.Fillings, &values); err != nil {
		return fmt.Errorf("decode the values: %w", err)
	}
	reader := j.readers[n.PlayerID]
	values = reader.With(values)
	push := provider.Push{CollapseID: n.ID.String(), TTL: n.ExpiresAt.Sub(j.now), Data: map[string]string{"pushId": n.ID.String(), "rule": n.Rule}}
	if rule.Collapse {
		push.CollapseID = n.Rule
	}
	if rule.Link != "" {
		push.Data["link"] = rule.Link
	}
	for _, token := range slices.Backward(tokens) { // The latest device's language is the one recorded.
		message, err := j.templates.Render(n.Template, cmp.Or(token.Language, reader.Language), values)
		if err != nil {
			return err
		}
		push.Token, push.Package, push.Sandbox = token.Token, token.Package, token.Sandbox
		push.Title, push.Body = clip(message.Title, titleRunes), clip(message.Body, bodyRunes)
		n.Language, n.calls = message.Language, append(n.calls, &call{token: token, push: push})
	}
	return nil
}

// admit counts a push against its player's limit, unless it has been counted or is a test.
func (j *judge) admit(n *notice) bool {
	if n.Admitted || n.Rule == testRule {
		return true
	}
	j.admitted[n.PlayerID]++
	return j.admitted[n.PlayerID] <= int64(j.limit.Pushes)
}
