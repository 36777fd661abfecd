// Package mirror serves a bundle's content as upstream's download sites and an image registry would.
// It spells out upstream's layout for itself, so that it checks the addresses that Hawser asks for.
package mirror

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/hawser-sh/cluster-api-provider-hawser/internal/artifact"
)

// New unpacks a bundle into workDir and returns a read-only handler for /<upstream host>/<path> and /v2/.
//
// Kubernetes and containerd are served only under the bundle's versions, because Hawser acts on those. runc and the
// CNI plugins are served under any version. So a bundle of the default Kubernetes and containerd needs no versions given.
// The bundle file must stay in place while the handler is in use.
func New(bundlePath, workDir string) (http.Handler, error) {
	ctx := context.Background()
	store := artifact.NewStore(filepath.Join(workDir, "store"))
	bundle, err := store.ImportBundle(ctx, bundlePath)
	if err != nil {
		return nil, err
	}
	source := artifact.Source{Bundle: bundle.ID}
	site := &releases{mux: http.NewServeMux(), workDir: workDir}
	nodes := map[string]*artifact.NodeSet{}
	for _, arch := range bundle.Architectures {
		if nodes[arch], err = store.Node(ctx, source, artifact.Versions{}, arch); err != nil {
			return nil, err
		}
	}
	if err := site.addNodes(nodes); err != nil {
		return nil, fmt.Errorf("make the release archives: %w", err)
	}
	management, err := store.Management(ctx, source)
	if err != nil {
		return nil, err
	}
	site.addManagement(management)
	images, err := newRegistry(bundlePath)
	if err != nil {
		return nil, fmt.Errorf("read the images of %s: %w", bundlePath, err)
	}
	site.mux.Handle("GET /v2/", images)
	return site.mux, nil
}

func serveText(mux *http.ServeMux, path, text string) {
	mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = strings.NewReader(text).WriteTo(w)
	})
}

func serveFile(mux *http.ServeMux, path, file string) {
	mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) })
}
