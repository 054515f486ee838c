package stomp_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

const webTools = "../../../tools/web"

func TestStompJSChatsAcrossTwoProcesses(t *testing.T) {
	if _, err := os.Stat(webTools + "/node_modules/@stomp/stompjs"); err != nil && os.Getenv("REQUIRE_BROWSER") == "" {
		t.Skip("@stomp/stompjs is not installed; make test obtains it")
	}
	g := apptest.New(t, apptest.WithRedis)
	g.Set("chat/default", `{"maxLength":2000}`)
	ada, bob := g.Player(), g.Player()
	output, err := exec.CommandContext(t.Context(), "node", webTools+"/stomp-client.mjs", g.Server.GameAddr, ada.Token, g.Join().GameAddr, bob.Token).CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, "done\n", string(output))
	ada.Get(lobbyPath).Has("entries.#.playerId", "[%q,%q,%q]", ada.ID, bob.ID, ada.ID)
}
