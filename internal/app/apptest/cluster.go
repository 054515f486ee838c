package apptest

import (
	"context"

	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app"
	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/rds/redistest"
)

// WithRedis gives the game a Redis server of its own, so that Join can add servers.
func WithRedis(g *Game) {
	g.Redis = redistest.Start(g.t)
	g.Config.Games[0].Redis = &config.Redis{URL: g.Redis.URL, Prefix: "test"}
}

// Peer is a further server of a game. It shares nothing in memory but the clock and the log.
type Peer struct {
	*app.Server
	game *Game
}

// Join starts a further server.
func (g *Game) Join() *Peer {
	g.t.Helper()
	return g.JoinAs(g.Roles)
}

// JoinAs starts a further server with roles of its own.
func (g *Game) JoinAs(roles app.Roles) *Peer {
	g.t.Helper()
	server, err := app.Start(g.t.Context(), g.Process(), app.Options{Roles: roles})
	require.NoError(g.t, err)
	peer := &Peer{server, g}
	g.t.Cleanup(peer.Leave)
	return peer
}

// Leave stops the server.
func (p *Peer) Leave() {
	p.game.Guest.http.CloseIdleConnections()
	require.NoError(p.game.t, p.Stop(context.Background()))
}

// Client returns the same caller, talking to this server's game listener.
func (p *Peer) Client(c Client) Client {
	c.base = func() string { return "http://" + p.GameAddr }
	return c
}

// Player returns the same player, talking to this server.
func (p *Peer) Player(player Player) Player {
	player.Client = p.Client(player.Client)
	return player
}

// Ops returns the admin, talking to this server.
func (p *Peer) Ops() Client {
	c := p.game.Ops
	c.base = func() string { return "http://" + p.OpsAddr }
	return c
}
