package mirror

import (
	"archive/tar"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

var pullPath = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs)/([^/]+)$`)

// registry is the pull side of the distribution API. It serves this machine's architecture straight from the
// OCI layout in a bundle, with the registry's host left out of each name.
type registry struct {
	bundlePath string
	blobs      map[string]section       // by digest
	manifests  map[string]v1.Descriptor // by repository:tag and repository:digest
}

type section struct{ offset, size int64 }

func newRegistry(bundlePath string) (*registry, error) {
	f, err := os.Open(filepath.Clean(bundlePath))
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	r := &registry{bundlePath: bundlePath, blobs: map[string]section{}, manifests: map[string]v1.Descriptor{}}
	for archive := tar.NewReader(f); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return r, nil
		} else if err != nil {
			return nil, err
		}
		if sum, ok := strings.CutPrefix(header.Name, "blobs/sha256/"); ok {
			var offset int64
			offset, err = f.Seek(0, io.SeekCurrent)
			r.blobs["sha256:"+sum] = section{offset, header.Size}
		} else if header.Name == "index.json" {
			err = r.addIndex(archive)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (r *registry) addIndex(text io.Reader) error {
	index, err := v1.ParseIndexManifest(text)
	if err != nil {
		return err
	}
	for _, image := range index.Manifests {
		if image.Platform == nil || image.Platform.Architecture != runtime.GOARCH {
			continue
		}
		_, name, _ := strings.Cut(image.Annotations["io.containerd.image.name"], "/")
		repository, _, _ := strings.Cut(name, ":")
		r.manifests[name], r.manifests[repository+":"+image.Digest.String()] = image, image
	}
	return nil
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.URL.Path == "/v2/" {
		return
	}
	match := pullPath.FindStringSubmatch(request.URL.Path)
	if match == nil {
		http.NotFound(w, request)
		return
	}
	digest, mediaType := match[3], "application/octet-stream"
	if match[2] == "manifests" {
		image := r.manifests[match[1]+":"+match[3]]
		digest, mediaType = image.Digest.String(), string(image.MediaType)
	}
	blob, ok := r.blobs[digest]
	if !ok {
		http.NotFound(w, request)
		return
	}
	f, err := os.Open(r.bundlePath)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer func() { _ = f.Close() }()
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Docker-Content-Digest", digest)
	http.ServeContent(w, request, "", time.Time{}, io.NewSectionReader(f, blob.offset, blob.size))
}
