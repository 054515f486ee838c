package push_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/examples/demo"
	"github.com/guildhall/guildhall/internal/platform/input"
)

func TestTheDemoGameTellsOfItsWeeklyBoardAndOfMessages(t *testing.T) {
	w := newWorld(t)
	w.Set("leaderboard/weekly", `{"reset":"0 0 * * 1"}`)
	for _, key := range []string{
		"template/last-call", "template/weekly-results", "push-rule/last-call", "push-rule/weekly-results",
		"template/direct-message", "push-rule/direct-message",
	} {
		file, err := fs.ReadFile(demo.Settings, key+".yaml")
		require.NoError(t, err)
		value, err := input.Read(key+".yaml", strings.NewReader(string(file)))
		require.NoError(t, err)
		w.Set(key, string(value))
	}
	p := w.Player()
	register(p, "fcm", `,"timezone":"Asia/Tokyo"`)
	p.Post("/v1/leaderboards/weekly/scores", `{"score":1}`).OK()
	w.Advance("150h")
	w.Await(1, "pushes WHERE state = 'sent'")
	w.Advance("7h")
	w.Await(2, "pushes WHERE state = 'sent'")
	assert.Equal(t, "Players this week: 1. See where you finished.", w.FCM.Delivered()[1].Body)

	w.Player().Post("/v1/chat/direct/"+p.ID, `{"text":"Rematch?"}`).OK()
	w.Await(3, "pushes WHERE state = 'sent'")
	assert.Equal(t, "Rematch?", w.FCM.Delivered()[2].Body)
}
