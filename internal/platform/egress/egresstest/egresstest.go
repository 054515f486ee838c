// Package egresstest has what the fakes of outside services share.
package egresstest

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

// ServeHTTP2 starts a server on loopback that speaks unencrypted HTTP/2 and nothing else, and
// returns its URL. It lasts as long as the test.
func ServeHTTP2(t testing.TB, handler http.Handler) string {
	server := httptest.NewUnstartedServer(handler)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// Script holds the answers that a fake is to give, by recipient. The fake's lock guards it.
type Script[Key comparable, Answer any] map[Key][]Answer

// Next takes the first answer that is left for the recipient.
func (s Script[Key, Answer]) Next(key Key) (answer Answer, scripted bool) {
	if scripted = len(s[key]) > 0; scripted {
		answer, s[key] = s[key][0], s[key][1:]
	}
	return answer, scripted
}
