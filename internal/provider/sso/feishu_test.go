package sso_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider/feishu/feishutest"
	"github.com/guildhall/guildhall/internal/provider/sso"
)

func newFeishu(t *testing.T, tenantKey string) (*feishutest.Server, sso.Provider) {
	server := feishutest.New(t)
	return server, sso.NewFeishu(config.Feishu{FeishuApp: server.App(), TenantKey: tenantKey}, client())
}

func TestFeishuKnowsPeopleByOpenIDAlone(t *testing.T) {
	t.Parallel()
	server, provider := newFeishu(t, "studio")
	server.SignInAs("ou_1", "studio", "小明\x00")
	person, err := signIn(t, provider)
	require.NoError(t, err)
	assert.Equal(t, sso.Person{Logins: []string{"feishu:ou_1"}, Name: "小明"}, person)

	server.SignInAs("", "studio", "Nobody")
	_, err = signIn(t, provider)
	assertKind(t, fault.Unauthenticated, err)
}

func TestFeishuRefusesOtherOrganisations(t *testing.T) {
	t.Parallel()
	for ours, theirs := range map[string]string{"studio": "rival", "": ""} {
		server, provider := newFeishu(t, ours)
		server.SignInAs("ou_1", theirs, "Kim")
		_, err := signIn(t, provider)
		assertKind(t, fault.Forbidden, err)
		assert.True(t, fault.Is(err, "wrong_tenant"))
	}
}

func TestFeishuBeingDownIsNotARefusal(t *testing.T) {
	t.Parallel()
	server, provider := newFeishu(t, "studio")
	server.SignInAs("ou_1", "studio", "Kim")
	for _, failure := range []feishutest.Failure{{Status: 500, Code: 20050}, {Status: 429, Code: 99991400}} {
		server.FailNext(failure)
		_, err := signIn(t, provider)
		assertKind(t, fault.Unavailable, err)
	}
}
