package gameapi

import (
	"net/http"
	"path"

	"github.com/guildhall/guildhall/internal/http/web"
	"github.com/guildhall/guildhall/internal/platform/blob"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// Files returns the handler of a game's public files, which need no token. The last part of the path names one.
func Files(gate *web.Gate, store *blob.Store) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := gate.TakePage(r)
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			err = web.NoMethod()
		}
		if err == nil {
			err = store.Serve(w, r, blob.Ref{Name: path.Base(r.URL.Path), Public: true}, "")
		}
		if fault.Is(err, "no_file_store") { // How to configure one is nothing to a player.
			err = fault.New(fault.NotFound, "file_not_found", "there is no such file")
		}
		if err != nil {
			web.ProblemOf(err).ServeHTTP(w, r)
		}
	})
}
