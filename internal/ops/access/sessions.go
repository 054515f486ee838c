package access

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const (
	// The provider is asked again each working day. A new link takes an admin, so such a session lasts longer.
	ssoSessionLifetime  = 12 * time.Hour
	linkSessionLifetime = 30 * 24 * time.Hour
)

// CodeNoRole is the code of the refusal that a person without a role in the game gets.
const CodeNoRole = "no_role"

// Session is a person's stay in the console.
type Session struct {
	Secret   string
	Lifetime time.Duration
}

// Redeem uses up a sign-in link.
func (s *Service) Redeem(ctx context.Context, link string) (Session, error) {
	lifetime := linkSessionLifetime
	if s.options.SSO {
		lifetime = ssoSessionLifetime
	}
	return pg.InTxValue(ctx, s.base.DB.Main, func(tx *pg.Tx) (Session, error) {
		member, err := db.New(tx).StaffLinkRedeem(ctx, hash(link))
		if pg.NoRows(err) {
			return Session{}, fault.New(fault.Unauthenticated, "link_used", "this link has been used or has expired; ask an admin for a new one")
		} else if err != nil {
			return Session{}, fmt.Errorf("redeem a link: %w", err)
		}
		return s.begin(ctx, tx, member, "", "link", lifetime)
	})
}

// Admit signs in a person whom a provider has vouched for, by the first of their logins that has a role.
func (s *Service) Admit(ctx context.Context, logins []string, name string) (Session, error) {
	return pg.InTxValue(ctx, s.base.DB.Main, func(tx *pg.Tx) (Session, error) {
		member, err := db.New(tx).StaffFind(ctx, logins)
		if pg.NoRows(err) {
			return Session{}, noRole()
		} else if err != nil {
			return Session{}, fmt.Errorf("look a person up: %w", err)
		}
		return s.begin(ctx, tx, member, name, "sso", ssoSessionLifetime)
	})
}

func (s *Service) begin(ctx context.Context, tx *pg.Tx, member db.Staff, name, by string, lifetime time.Duration) (Session, error) {
	// Without the lock, a removal at this moment would miss the session, and a new invitation would revive it.
	member, err := db.New(tx).StaffLock(ctx, member.ID)
	if pg.NoRows(err) {
		return Session{}, noRole()
	} else if err != nil {
		return Session{}, fmt.Errorf("lock a person: %w", err)
	}
	session := Session{rand.Text(), lifetime}
	if err := db.New(tx).StaffSessionInsert(ctx, db.StaffSessionInsertParams{
		Hash: hash(session.Secret), StaffID: member.ID, Name: name, Seconds: lifetime.Seconds(),
	}); err != nil {
		return Session{}, fmt.Errorf("store a session: %w", err)
	}
	call := &action.Call{Tx: tx, Actor: actorOf(member), Now: s.base.Clock.Now()}
	call.Changed(target(member), nil, by)
	return session, call.Record(ctx, "staff.sign-in", "")
}

// Resume returns whose session it is, in the role that they have at this moment.
func (s *Service) Resume(ctx context.Context, secret string) (staff.Actor, error) {
	member, err := db.New(s.base.DB.Main).StaffSessionFind(ctx, hash(secret))
	if pg.NoRows(err) {
		return staff.Actor{}, fault.New(fault.Unauthenticated, "signed_out", "you are not signed in to this game")
	} else if err != nil {
		return staff.Actor{}, fmt.Errorf("look up a session: %w", err)
	}
	return actorOf(member), nil
}

// End ends a session.
func (s *Service) End(ctx context.Context, secret string) error {
	return db.New(s.base.DB.Main).StaffSessionDelete(ctx, hash(secret))
}

func noRole() error { return fault.New(fault.Forbidden, CodeNoRole, "you have no role in this game") }

func actorOf(member db.Staff) staff.Actor {
	return staff.Actor{Member: member.ID, Name: member.Login, Role: roleOf(member), Revision: member.Revision}
}
