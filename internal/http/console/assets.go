package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"sync"
)

//go:embed assets
var assets embed.FS

// assetVersion changes with the files, so that browsers may keep them for good.
var assetVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	entries, _ := assets.ReadDir("assets")
	for _, entry := range entries {
		content, _ := assets.ReadFile("assets/" + entry.Name())
		sum.Write(content)
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil))
})

func asset(name string) string { return "/assets/" + name + "?v=" + assetVersion() }

func assetHandler() http.Handler {
	files := http.FileServerFS(assets)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		secure(w)
		if r.URL.Query().Get("v") == assetVersion() {
			w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		}
		files.ServeHTTP(w, r)
	})
}
