// Package gameapi is the HTTP API that game clients call. Its types are its own, so that a field
// added to a feature is never shown to players by accident.
package gameapi

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/guildhall/guildhall/internal/game/inbox"
	"github.com/guildhall/guildhall/internal/game/leaderboard"
	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/game/save"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/http/web"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/token"
)

// Features is one game's features.
type Features struct {
	Clock        *clock.Clock
	Players      *player.Service
	Wallets      *wallet.Service
	Saves        *save.Service
	Inboxes      *inbox.Service
	Leaderboards *leaderboard.Service
}

type (
	api  = web.API[token.Subject]
	call = web.Call[token.Subject]
	none = web.None
)

// Time is the game's clock.
type Time struct {
	Now time.Time `json:"now"`
}

// Register adds the routes to the adapter, and returns their OpenAPI document.
func Register(adapter huma.Adapter, gate *web.Gate, f Features) *huma.OpenAPI {
	a := web.NewAPI(adapter, gate, web.Options{
		Title: "Guildhall game API", CallerLabel: "player", ForPlayers: true,
		Description: "Start with /v1/activate, and send its token with every other request. " +
			"Where one server has several games, name yours in the X-Game header.",
	}, func(_ context.Context, bearer string) (token.Subject, error) { return f.Players.Authenticate(bearer) })

	web.Handle(a, web.Route{
		Name: "get-time", Method: http.MethodGet, Path: "/v1/time", Tag: "Time", Summary: "Read the game's clock", Public: true,
	}, func(*call, *none) (Time, error) { return Time{f.Clock.Now()}, nil })
	playerRoutes{f.Players}.register(a)
	saveRoutes{f.Saves}.register(a)
	walletRoutes{f.Wallets}.register(a)
	inboxRoutes{f.Inboxes}.register(a)
	leaderboardRoutes{f.Leaderboards}.register(a)
	return a.Document()
}
