package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/config"
)

func TestTheEnvironmentNamesAnAccountOnX(t *testing.T) {
	t.Parallel()
	c, err := load(t, "", variables("X_USER_ID=77 X_CLIENT_ID=i X_CLIENT_SECRET=s X_REFRESH_TOKEN=r")...)
	require.NoError(t, err)
	assert.Equal(t, &config.X{UserID: "77", ClientID: "i", ClientSecret: "s", RefreshToken: "r"}, c.Games[0].X)
	for pairs, field := range map[string]string{"X_USER_ID=@game": "x.userId", "X_USER_ID=77 X_CLIENT_ID=i": "x.refreshToken"} {
		_, err := load(t, "", variables(pairs)...)
		assert.ErrorContains(t, err, field)
	}
}
