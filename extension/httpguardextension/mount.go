package httpguardextension

import "net/http"

// Mount implements httpguard.Mounter.
func (g *guard) Mount(path string, handler http.Handler) (unmount func()) {
	g.mounted.Store(path, handler)
	return func() { g.mounted.Delete(path) }
}

// withMounted serves the mounted paths, and leaves the rest to next.
func (g *guard) withMounted(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if handler, ok := g.mounted.Load(r.URL.Path); ok && r.Method == http.MethodPost {
			handler.(http.Handler).ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}
