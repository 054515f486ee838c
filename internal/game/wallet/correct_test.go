package wallet_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
)

func TestACorrectionIsMadeOnceAndAuditedWithBothBalances(t *testing.T) {
	g := apptest.New(t)
	g.Set("resource/gems", `{}`)
	g.Set("resource/potion", `{"held":"client"}`)
	p, finance := g.Player(), g.Operator(staff.Finance)
	g.Grant(p, `[{"resource":"gems","amount":10}]`)
	correct := func(operator apptest.Client, resource string, change int64) apptest.Reply {
		return operator.Post("/ops/v1/players/"+p.ID+"/wallet/correct", `{"resource":%q,"change":%d,"reason":"a cheat"}`, resource, change)
	}
	once := finance.Keyed()
	apptest.Concurrently(6, func(int) apptest.Reply { return correct(once, "gems", -4).Has("balances.gems", "6") })
	correct(finance.Keyed(), "gems", -7).Fails(409, "insufficient_funds")
	correct(finance.Keyed(), "gems", 0).Fails(422, "invalid_field").At("change")
	correct(finance.Keyed(), "gems", math.MinInt64).Fails(422, "invalid_field").At("change")
	correct(finance.Keyed(), "gold", 1).Fails(422, "unknown_resource").At("resource")
	correct(finance.Keyed(), "potion", -1).Fails(422, "held_by_client")
	g.Ops.Table("audit", "action:eq:wallet.correct").Has("rows.#.[actor,target,reason,before.balances.gems,after.balances.gems]",
		`[["finance","player/%s","a cheat",10,6]]`, p.ID)
	assert.NotContains(t, p.Get("/v1/wallet/ledger").Has("entries.#.amount", "[-4,10]").Body, "cheat")
}
