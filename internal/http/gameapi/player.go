package gameapi

import (
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/http/web"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/limit"
	"github.com/guildhall/guildhall/internal/platform/token"
)

// Activation signs a device in.
type Activation struct {
	DeviceID string `json:"deviceId" minLength:"10" maxLength:"128" doc:"The account's password: make it random, and keep it on the device."`
	Package  string `json:"package" minLength:"1" maxLength:"255" doc:"The app's bundle id."`
	// The account keeps these three from its first activation, for retention figures.
	Country       string `json:"country,omitzero" pattern:"^([A-Za-z]{2})?$" patternDescription:"two letters, such as JP" doc:"As in ISO 3166-1."`
	Platform      string `json:"platform,omitzero" maxLength:"32" doc:"Such as ios, android or web."`
	ClientVersion string `json:"clientVersion,omitzero" maxLength:"32" doc:"The build, such as 1.4.0."`
}

// Tokens is what a signed-in device holds.
type Tokens struct {
	Token        string `json:"token"`
	ExpiresIn    int    `json:"expiresIn" doc:"Seconds until the token expires."`
	RefreshToken string `json:"refreshToken" doc:"Keep the newest one."`
}

// Session is a signed-in device.
type Session struct {
	Tokens
	Player  Profile `json:"player"`
	Created bool    `json:"created" doc:"Whether this call made the account."`
}

// Refresh asks for new tokens.
type Refresh struct {
	RefreshToken string `json:"refreshToken" maxLength:"256"`
}

// Profile is the caller's own account.
type Profile struct {
	ID        id.ID     `json:"id"`
	Nickname  string    `json:"nickname"`
	CreatedAt time.Time `json:"createdAt"`
}

// ProfileChange changes the caller's account.
type ProfileChange struct {
	Nickname string `json:"nickname" maxLength:"512" doc:"Up to 24 characters as people see them, unless the game allows another length."`
}

// Lookup asks about other players.
type Lookup struct {
	IDs []id.ID `json:"ids" maxItems:"2000"`
}

// PublicPlayer is what anyone may know of a player.
type PublicPlayer struct {
	ID       id.ID  `json:"id"`
	Nickname string `json:"nickname"`
}

// PublicPlayers answers a Lookup.
type PublicPlayers struct {
	Players []PublicPlayer `json:"players" doc:"Those that exist, each once, in the order asked."`
}

type playerRoutes struct{ players *player.Service }

func (r playerRoutes) register(a *api) {
	const tag = "Players"
	web.HandleBody(a, web.Route{
		Name: "activate", Method: http.MethodPost, Path: "/v1/activate", Tag: tag, Summary: "Sign in, creating the account if need be",
		Public: true, Logged: true, MaxBody: 16 << 10, Limit: limit.Rule{Requests: 3000, Per: time.Minute},
	}, r.activate)
	web.HandleBody(a, web.Route{
		Name: "refresh", Method: http.MethodPost, Path: "/v1/refresh", Tag: tag, Summary: "Get new tokens",
		Public: true, Logged: true, MaxBody: 16 << 10,
	}, r.refresh)
	web.Handle(a, web.Route{
		Name: "logout", Method: http.MethodPost, Path: "/v1/logout", Tag: tag, Summary: "End this session", Logged: true,
	}, func(c *call, _ *none) (none, error) { return none{}, r.players.Logout(c, c.Caller) })
	web.Handle(a, web.Route{
		Name: "get-profile", Method: http.MethodGet, Path: "/v1/me", Tag: tag, Summary: "Read your profile",
	}, r.profile)
	web.HandleBody(a, web.Route{
		Name: "change-profile", Method: http.MethodPatch, Path: "/v1/me", Tag: tag, Summary: "Change your nickname",
		Limit: limit.Rule{Requests: 30, Per: time.Minute},
	}, r.change)
	web.HandleBody(a, web.Route{
		Name: "lookup-players", Method: http.MethodPost, Path: "/v1/players/lookup", Tag: tag, Summary: "Look up other players",
		Limit: limit.Rule{Requests: 100, Per: time.Second},
	}, r.lookup)
}

func (r playerRoutes) activate(c *call, _ *none, body *Activation) (Session, error) {
	session, err := r.players.Activate(c, body.DeviceID, player.Origin{
		Package: body.Package, Country: body.Country, Platform: body.Platform, Build: body.ClientVersion,
	})
	c.Identify(session.Player.ID)
	return Session{tokensOf(session.Tokens), profileOf(session.Player), session.Created}, err
}

func (r playerRoutes) refresh(c *call, _ *none, body *Refresh) (Tokens, error) {
	tokens, err := r.players.Refresh(c, body.RefreshToken)
	c.Identify(tokens.Subject.Player)
	return tokensOf(tokens), err
}

func (r playerRoutes) profile(c *call, _ *none) (Profile, error) {
	profile, err := r.players.Get(c, c.Caller.Player)
	return profileOf(profile), err
}

func (r playerRoutes) change(c *call, _ *none, body *ProfileChange) (Profile, error) {
	profile, err := r.players.Rename(c, c.Caller.Player, body.Nickname)
	return profileOf(profile), err
}

func (r playerRoutes) lookup(c *call, _ *none, body *Lookup) (found PublicPlayers, err error) {
	ids := batch.Distinct(body.IDs)
	nicknames, err := r.players.Nicknames(c, ids)
	for i, nickname := range nicknames {
		if nickname != "" {
			found.Players = append(found.Players, PublicPlayer{ids[i], nickname})
		}
	}
	return found, err
}

func tokensOf(t player.Tokens) Tokens {
	return Tokens{t.Access, int(token.Lifetime.Seconds()), t.Refresh}
}

func profileOf(p player.Profile) Profile { return Profile{p.ID, p.Nickname, p.CreatedAt} }
