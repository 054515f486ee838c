package player_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
)

func TestOperatorsFindAPlayerByIDDeviceOrNickname(t *testing.T) {
	g := apptest.New(t)
	g.Set("players/default", `{"nicknameMaxLength":64}`)
	a, b, impostor := g.Player(), g.Player(), g.Player()
	a.Patch("/v1/me", `{"nickname":"Mörkö 100%%"}`).OK()
	b.Patch("/v1/me", `{"nickname":"MÖRKÖ😀"}`).OK()
	impostor.Patch("/v1/me", `{"nickname":%q}`, a.ID).OK()
	twin := g.Guest.Post("/v1/activate", `{"deviceId":%q,"package":"com.example.lite"}`, b.Device).OK().Text("player.id")
	viewer := g.Operator(staff.Viewer)
	for query, want := range map[string][]string{
		" " + strings.ToUpper(a.ID): {a.ID}, a.Device: {a.ID}, b.Device: {b.ID, twin}, a.Device[1:]: nil,
		"mörKÖ": {a.ID, b.ID}, "mörkö 100%": {a.ID}, "%": nil, "m_": nil, " ": nil,
	} {
		assert.Equal(t, want, viewer.Post("/ops/v1/player-search", `{"query":%q}`, query).OK().Texts("players.#.id"), query)
	}
	assert.NotContains(t, g.Ops.Table("audit").Body+g.Log(), a.Device)
}
