// Package staff knows who operates a game and in what role.
package staff

import (
	"slices"

	"github.com/guildhall/guildhall/internal/platform/id"
)

// Role is a set of rights. Each action lists the roles that may run it.
type Role string

// The roles. Admin may do everything.
const (
	Viewer  Role = "viewer"
	Support Role = "support"
	LiveOps Role = "liveops"
	Release Role = "release"
	Finance Role = "finance"
	Admin   Role = "admin"
)

// Readers returns the roles that may look at the game's data.
func Readers() []Role { return []Role{Viewer, Support, LiveOps, Finance} }

// Actor is whoever runs an action.
type Actor struct {
	// Token is zero on the command line, where access to the database is the credential.
	Token id.ID
	Name  string
	Role  Role
}

// CallerID returns the token, by which requests are limited and logged.
func (a Actor) CallerID() id.ID { return a.Token }

// Has reports whether the actor is an admin or in one of the roles.
func (a Actor) Has(roles []Role) bool { return a.Role == Admin || slices.Contains(roles, a.Role) }

// Local returns the actor for work done with direct access to the database.
func Local(name string) Actor { return Actor{Name: name, Role: Admin} }
