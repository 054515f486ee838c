package simulate

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/game/minigame"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/http/gameapi"
)

// visitor is one player of the scenarios minigames and shop, who keeps their own account of what they own.
type visitor struct {
	client
	suffix string
	owns   wallet.Balances
}

type outcome struct{ gameapi.PlayResult }

func (o outcome) detail(path string) gjson.Result { return gjson.GetBytes(o.Detail, path) }

func (v *visitor) arrive(ctx context.Context, operator client) error {
	session, err := send[gameapi.Session](ctx, v.client, http.MethodPost, "/activate", gameapi.Activation{DeviceID: rand.Text(), Package: demoPackage})
	if err != nil {
		return err
	}
	v.client = v.as(session.Token)
	purse := []wallet.Amount{{Resource: "coins", Amount: 10_000}, {Resource: "gems", Amount: 100}}
	v.book(nil, purse)
	_, err = send[none](ctx, operator.withKey(rand.Text()), http.MethodPost, "/players/"+session.Player.ID.String()+"/wallet/grant", struct {
		Rewards []wallet.Amount `json:"rewards"`
	}{purse})
	return err
}

func (v *visitor) book(price, rewards []wallet.Amount) {
	for _, part := range price {
		v.owns[part.Resource] -= part.Amount
	}
	for _, part := range rewards {
		v.owns[part.Resource] += part.Amount
	}
}

// move sends its request twice, as after a lost reply, and books it at this price.
func (v *visitor) move(ctx context.Context, game string, move minigame.Move, price []wallet.Amount) (outcome, error) {
	keyed, path := v.withKey(rand.Text()), "/minigames/"+game+v.suffix+"/play"
	first, err := send[gameapi.PlayResult](ctx, keyed, http.MethodPost, path, move)
	if err != nil {
		return outcome{}, err
	}
	if !first.Repeated {
		v.book(price, first.Rewards)
	}
	second, err := send[gameapi.PlayResult](ctx, keyed, http.MethodPost, path, move)
	return outcome{first}, cmp.Or(err, expect("the retry's result", fmt.Sprint(second.Rewards, second.Repeated), fmt.Sprint(first.Rewards, first.Repeated)))
}

func (v *visitor) audit(ctx context.Context) error {
	if _, err := exchange[none](ctx, v.client, http.MethodPost, "/inbox/claim-all", nil); err != nil {
		return err
	}
	held, err := get[gameapi.Wallet](ctx, v.client, "/wallet")
	return cmp.Or(err, expect("the wallet", fmt.Sprint(held.Balances), fmt.Sprint(v.owns)))
}
