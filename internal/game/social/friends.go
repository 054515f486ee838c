package social

import (
	"context"
	"fmt"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// Ask sends a friend request, and reports whether the two are friends now, as they are if each has asked.
func (s *Service) Ask(ctx context.Context, caller, other id.ID) (friends bool, err error) {
	if err := s.mayReachOut(caller); err != nil {
		return false, err
	}
	err = s.between(ctx, caller, other, func(p pair) error {
		if friends = p.Friends || p.Asked; p.Friends || p.Asking {
			return nil
		} else if p.Asked {
			return s.befriend(ctx, p)
		}
		counts, err := p.counts(ctx)
		switch rules := s.rules.Only(); {
		case err != nil:
			return err
		case p.Blocking:
			return BlockedByYou()
		case counts.Friends >= rules.MaxFriends:
			return tooManyFriends(rules)
		case counts.Sent >= rules.MaxRequests:
			return fault.New(fault.Conflict, "too_many_requests_sent", "at most %d of your requests can be waiting", rules.MaxRequests)
		case p.Blocked || counts.OtherReceived >= rules.MaxRequests || counts.OtherFriends >= rules.MaxFriends:
			return notAccepting()
		}
		s.count(p, "request")
		return p.q.FriendRequestInsert(ctx, db.FriendRequestInsertParams{Player: caller, Other: other, Now: s.frame.Clock.Now()})
	})
	return friends, err
}

// Accept makes a friend of a player who has asked.
func (s *Service) Accept(ctx context.Context, caller, other id.ID) error {
	if err := s.rules.Running(settings.OnlyName); err != nil {
		return err
	}
	return s.between(ctx, caller, other, func(p pair) error {
		switch {
		case p.Friends:
			return nil
		case !p.Asked:
			return fault.New(fault.NotFound, "request_not_found", "that player has no request waiting for you")
		}
		return s.befriend(ctx, p)
	})
}

// Remove ends a friendship, declines a request or takes one back.
func (s *Service) Remove(ctx context.Context, caller, other id.ID) error {
	return s.between(ctx, caller, other, func(p pair) error { return p.end(ctx) })
}

// Block also ends a friendship or request. The other player is not told.
func (s *Service) Block(ctx context.Context, caller, other id.ID) error {
	return s.between(ctx, caller, other, func(p pair) error {
		if p.Blocking {
			return nil
		}
		blocks, err := p.q.BlocksCount(ctx, caller)
		if most := s.rules.Only().MaxBlocks; err == nil && blocks >= most {
			err = fault.New(fault.Conflict, "too_many_blocks", "you can block at most %d players", most)
		}
		if err == nil {
			err = p.end(ctx)
		}
		if err != nil {
			return err
		}
		s.count(p, "block")
		p.tx.OnCommit(func() { s.OnBlock(BlockChange{caller, other, true}) })
		return p.q.BlockInsert(ctx, db.BlockInsertParams{Player: caller, Other: other, Now: s.frame.Clock.Now()})
	})
}

// Unblock lets the other player ask and like again.
func (s *Service) Unblock(ctx context.Context, caller, other id.ID) error {
	return s.between(ctx, caller, other, func(p pair) error {
		p.tx.OnCommit(func() { s.OnBlock(BlockChange{caller, other, false}) })
		return p.q.BlockDelete(ctx, db.BlockDeleteParams{Player: caller, Other: other})
	})
}

// Circle returns a player and their friends.
func (s *Service) Circle(ctx context.Context, whose id.ID) ([]id.ID, error) {
	friends, err := db.New(s.frame.DB.Batch).FriendIDs(ctx, whose)
	return append(friends, whose), err
}

func (s *Service) befriend(ctx context.Context, p pair) error {
	counts, err := p.counts(ctx)
	switch rules := s.rules.Only(); {
	case err != nil:
		return err
	case counts.Friends >= rules.MaxFriends:
		return tooManyFriends(rules)
	case counts.OtherFriends >= rules.MaxFriends:
		return notAccepting()
	}
	if err := p.end(ctx); err != nil {
		return err
	}
	s.count(p, "friendship")
	return p.q.FriendshipInsert(ctx, db.FriendshipInsertParams{Player: p.player, Other: p.other, Now: s.frame.Clock.Now()})
}

func (p pair) counts(ctx context.Context) (db.SocialCountsRow, error) {
	return p.q.SocialCounts(ctx, db.SocialCountsParams{Player: p.player, Other: p.other})
}

func (p pair) end(ctx context.Context) error {
	if err := p.q.RelationEnd(ctx, db.RelationEndParams{Player: p.player, Other: p.other}); err != nil {
		return fmt.Errorf("end a relation: %w", err)
	}
	return nil
}

func tooManyFriends(rules *Rules) error {
	return fault.New(fault.Conflict, "too_many_friends", "you can have at most %d friends", rules.MaxFriends)
}

// notAccepting is the same for a full list and for a block, so that a block does not show.
func notAccepting() error {
	return fault.New(fault.Conflict, "not_accepting", "that player cannot take another friend now")
}

// BlockedByYou is the error for reaching out to a player whom the caller has blocked.
func BlockedByYou() error {
	return fault.New(fault.Conflict, "blocked_by_you", "you have blocked that player")
}
