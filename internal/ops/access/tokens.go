// Package access issues and checks operator tokens.
package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const (
	// tokenPrefix lets secret scanners, and people, recognise a leaked token.
	tokenPrefix = "gld_"
	// DefaultLifetime is how long a token lasts unless its creator says otherwise.
	DefaultLifetime = 90 * 24 * time.Hour
)

// Tokens holds one game's operator tokens.
type Tokens struct {
	Create *action.Action[NewToken, IssuedToken]
	List   *action.Action[struct{}, TokenList]
	Revoke *action.Action[TokenRef, struct{}]

	pool pg.Pool
}

// NewToken asks for a token.
type NewToken struct {
	Name     string         `json:"name" minLength:"1" maxLength:"100" doc:"Who or what will use it. The audit trail shows this name."`
	Role     staff.Role     `json:"role" enum:"viewer,support,liveops,release,finance,admin"`
	Lifetime clock.Duration `json:"lifetime,omitzero" doc:"90 days unless given."`
}

// Token describes a token.
type Token struct {
	ID        id.ID      `json:"id"`
	Name      string     `json:"name"`
	Role      staff.Role `json:"role"`
	ExpiresAt time.Time  `json:"expiresAt"`
}

// IssuedToken is a new token.
type IssuedToken struct {
	Token
	Secret string `json:"token" doc:"Shown this once; only its hash is stored."`
}

// TokenList holds the tokens that can be used.
type TokenList struct {
	Tokens []Token `json:"tokens"`
}

// TokenRef names a token.
type TokenRef struct {
	ID id.ID `json:"id"`
	action.Why
}

// New declares the actions on tokens.
func New(pool pg.Pool, actions *action.Registry) *Tokens {
	return &Tokens{
		pool: pool,
		// Not keyed, because a stored reply would hold the secret. A repeat only leaves an unused token.
		Create: action.Declare(actions, action.Spec{
			Name: "tokens.create", Summary: "Create an operator token", Method: http.MethodPost, Path: "/tokens",
		}, create),
		List: action.Declare(actions, action.Spec{
			Name: "tokens.list", Summary: "List operator tokens", Method: http.MethodGet, Path: "/tokens",
		}, list),
		Revoke: action.Declare(actions, action.Spec{
			Name: "tokens.revoke", Summary: "Revoke an operator token", Method: http.MethodDelete, Path: "/tokens/{id}",
		}, revoke),
	}
}

// Authenticate returns the holder of a token.
func (t *Tokens) Authenticate(ctx context.Context, secret string) (staff.Actor, error) {
	if strings.HasPrefix(secret, tokenPrefix) {
		row, err := db.New(t.pool).OperatorTokenFind(ctx, hash(secret))
		if err == nil {
			return staff.Actor{Token: row.ID, Name: row.Name, Role: staff.Role(row.Role)}, nil
		} else if !pg.NoRows(err) {
			return staff.Actor{}, fmt.Errorf("look up an operator token: %w", err)
		}
	}
	return staff.Actor{}, fault.New(fault.Unauthenticated, "invalid_token",
		"this is not a live operator token of this game; `guildhall token create` makes one")
}

func create(ctx context.Context, call *action.Call, in *NewToken) (IssuedToken, error) {
	lifetime := time.Duration(in.Lifetime)
	if lifetime == 0 {
		lifetime = DefaultLifetime
	}
	issued := IssuedToken{Token: Token{ID: id.New(), Name: in.Name, Role: in.Role}, Secret: tokenPrefix + rand.Text()}
	var err error
	issued.ExpiresAt, err = db.New(call.Tx).OperatorTokenInsert(ctx, db.OperatorTokenInsertParams{
		ID: issued.ID, Hash: hash(issued.Secret), Name: in.Name, Role: string(in.Role), Seconds: lifetime.Seconds(),
	})
	if err != nil {
		return IssuedToken{}, fmt.Errorf("store an operator token: %w", err)
	}
	call.Changed("token/"+issued.ID.String(), nil, issued.Token)
	return issued, nil
}

func list(ctx context.Context, call *action.Call, _ *struct{}) (TokenList, error) {
	rows, err := db.New(call.Tx).OperatorTokens(ctx)
	return TokenList{batch.Column(rows, func(row db.OperatorTokensRow) Token {
		return Token{ID: row.ID, Name: row.Name, Role: staff.Role(row.Role), ExpiresAt: row.ExpiresAt}
	})}, err
}

func revoke(ctx context.Context, call *action.Call, in *TokenRef) (struct{}, error) {
	found, err := db.New(call.Tx).OperatorTokenRevoke(ctx, in.ID)
	if err == nil && found == 0 {
		err = fault.New(fault.NotFound, "token_not_found", "there is no such token")
	}
	call.Changed("token/"+in.ID.String(), nil, nil)
	return struct{}{}, err
}

func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}
