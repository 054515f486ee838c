package coupon

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/pg"
	"github.com/guildhall/guildhall/internal/provider/x"
)

// errLater ends work that a later sweep can do.
var errLater = errors.New("it is too soon")

// endpoint is a row of x_limits, and its calls in 15 minutes.
type endpoint struct {
	name string
	most int32
}

var (
	refreshes = endpoint{"token", 5}
	mentions  = endpoint{"mentions", x.MentionsLimit}
	reposts   = endpoint{"reposts", x.RepostsLimit}
	messages  = endpoint{"messages", x.MessagesLimit}
)

func (e endpoint) spend(ctx context.Context, q *db.Queries) error {
	spent, err := q.XLimitSpend(ctx, db.XLimitSpendParams{Endpoint: e.name, Most: e.most})
	if err == nil && spent == 0 {
		return errLater
	}
	return err
}

// account is what all processes share of the game's account on X: its tokens and its limits.
type account struct {
	client *x.Client
	pool   pg.Pool
}

// vault is keyed by the configured refresh token, so a backup holds no credential, and a new token starts afresh.
func (a account) vault() (cipher.AEAD, error) {
	key := sha256.Sum256([]byte("x tokens " + a.client.RefreshToken))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// token refreshes under the row's lock, and sees that through, since a refresh token works once.
func (a account) token(ctx context.Context) (string, error) {
	vault, err := a.vault()
	if err != nil || ctx.Err() != nil {
		return "", errors.Join(err, ctx.Err())
	}
	ctx = context.WithoutCancel(ctx)
	tokens := x.Tokens{Refresh: a.client.RefreshToken}
	var failure error
	err = a.pool.InTx(ctx, func(tx *pg.Tx) error {
		q := db.New(tx)
		row, err := q.XTokensLock(ctx)
		if err != nil {
			return fmt.Errorf("lock X's tokens: %w", err)
		}
		if plain, err := vault.Open(nil, nil, row.Sealed, nil); err == nil && json.Unmarshal(plain, &tokens) == nil && row.Fresh {
			return nil
		}
		if err := refreshes.spend(ctx, q); errors.Is(err, errLater) {
			return fault.New(fault.Conflict, "no_x_token", "X has given no working access token in %d tries; if this lasts, configure a new refresh token", refreshes.most)
		} else if err != nil {
			return err
		}
		fresh, lifetime, err := a.client.Refresh(ctx, tokens.Refresh)
		if tokens, failure = fresh, err; failure != nil {
			return nil //nolint:nilerr // The attempt is counted.
		}
		plain, _ := json.Marshal(tokens)
		return q.XTokensStore(ctx, db.XTokensStoreParams{Sealed: vault.Seal(nil, nil, plain, nil), Seconds: lifetime.Seconds()})
	})
	return tokens.Access, errors.Join(err, failure)
}

func (a account) list(ctx context.Context, e endpoint, get func(token string) (x.Page, error)) (x.Page, error) {
	token, err := a.token(ctx)
	if err == nil {
		err = e.spend(ctx, db.New(a.pool))
	}
	if err != nil {
		return x.Page{}, err
	}
	page, err := get(token)
	return page, a.heed(ctx, e, err)
}

// heed does what a failure asks for, and passes it on.
func (a account) heed(ctx context.Context, e endpoint, failure error) (err error) {
	if errors.Is(failure, x.ErrStaleToken) {
		err = db.New(a.pool).XTokensExpire(ctx)
	} else if asked, ok := errors.AsType[*fault.Error](failure); ok && asked.RetryAfter > 0 {
		err = db.New(a.pool).XLimitHold(ctx, db.XLimitHoldParams{Endpoint: e.name, Seconds: asked.RetryAfter.Seconds()})
	}
	if err != nil {
		return fmt.Errorf("note X's refusal: %w", err)
	}
	return failure
}
