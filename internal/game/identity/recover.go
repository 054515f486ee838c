package identity

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/platform/token"
)

// A code is 20 symbols of Crockford's base 32, which has no two that look alike: 100 bits.
const (
	codeSymbols = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	codeLength  = 20
	codeGroup   = 4
)

// NewRecoveryCode returns a code for the caller's account, in place of any earlier one. Only its hash is kept.
func (s *Service) NewRecoveryCode(ctx context.Context, caller token.Subject) (string, error) {
	var code []byte
	random := make([]byte, codeLength)
	rand.Read(random)
	for i, b := range random {
		if i > 0 && i%codeGroup == 0 {
			code = append(code, '-')
		}
		code = append(code, codeSymbols[int(b)%len(codeSymbols)])
	}
	return change(ctx, s, func(tx *pg.Tx) (string, error) {
		q := db.New(tx)
		if err := player.Lock(ctx, q, caller.Player); err != nil {
			return "", err
		}
		// A device that has just lost the account must not leave itself a way back.
		if _, _, err := readCaller(ctx, q, caller); err != nil {
			return "", err
		}
		return string(code), q.RecoveryCodePut(ctx, db.RecoveryCodePutParams{PlayerID: caller.Player, Hash: codeHash(string(code)), Now: s.frame.Clock.Now()})
	})
}

// codeHash reads a code as people type it: in any case or width, with any spacing, and O for 0.
func codeHash(typed string) []byte {
	sum := sha256.Sum256([]byte(strings.Map(func(r rune) rune {
		switch r = unicode.ToUpper(r); {
		case r == 'O':
			return '0'
		case r == 'I' || r == 'L':
			return '1'
		case r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r):
			return -1
		}
		return r
	}, width.Fold.String(typed))))
	return sum[:]
}

// Recover moves the account of a code to the caller's device, once switchTo names it. That uses the code up.
func (s *Service) Recover(ctx context.Context, caller token.Subject, code string, switchTo id.ID, releaseIdentities bool) (Result, error) {
	return change(ctx, s, func(tx *pg.Tx) (Result, error) {
		q := db.New(tx)
		wanted, err := lockWith(ctx, q, caller.Player, func() (id.ID, error) { return q.RecoveryCodeOwner(ctx, codeHash(code)) })
		if err != nil {
			return Result{}, err
		}
		a, _, err := readCaller(ctx, q, caller)
		switch {
		case err != nil:
			return Result{}, err
		case wanted.IsZero():
			return Result{}, fault.New(fault.NotFound, "code_not_found", "this code is mistyped, used or replaced").At("code")
		case wanted == a.id:
			return Result{Status: Linked}, nil
		case !a.canBeLeft():
			return Result{}, claimed()
		}
		if result, err := s.offer(ctx, q, a, wanted, switchTo); err != nil || result.Status == Unconfirmed {
			return result, err
		}
		s.count(tx, "recovered")
		return Result{Status: Switched}, s.move(ctx, tx, wanted, a, releaseIdentities)
	})
}

// move gives an account to the one device of another, and takes it from all that had it. Whatever
// they had set in motion ends too: the recovery code, a deletion and, if asked, the identities.
func (s *Service) move(ctx context.Context, tx *pg.Tx, moved id.ID, onto account, releaseIdentities bool) error {
	if err := s.vacate(ctx, tx, moved, player.AccountMoved); err != nil {
		return err
	}
	if _, err := s.players.SignOut(ctx, tx, moved, player.AccountMoved); err != nil {
		return err
	}
	q, seat := db.New(tx), db.DeviceMoveParams{PlayerID: moved}
	if onto.devices[0].MiniApp {
		seat.Via = &onto.devices[0].Via
	}
	err := q.AccountReclaim(ctx, db.AccountReclaimParams{PlayerID: moved, AllIdentities: releaseIdentities, Type: seat.Via})
	if err == nil {
		err = q.IdentitiesMove(ctx, db.IdentitiesMoveParams{FromID: onto.id, ToID: moved})
	}
	if err != nil {
		return fmt.Errorf("reclaim an account: %w", err)
	}
	return s.reseat(ctx, tx, onto, seat)
}
