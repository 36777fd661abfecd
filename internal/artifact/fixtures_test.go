package artifact

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	hostArch   = runtime.GOARCH
	otherArch  = "riscv64"
	etcdImage  = "registry.k8s.io/etcd:3.6.5-0"
	proxyImage = "registry.k8s.io/kube-proxy:v1.33.4"
)

var bundled = Versions{Kubernetes: "v1.33.4", Containerd: "v1.7.32", Runc: "v1.1.5", CNIPlugins: "v1.1.1"}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFailure(t testing.TB, err error, reason, detail string) {
	t.Helper()
	var e *Error
	if !errors.As(err, &e) || e.Reason != reason || !strings.Contains(e.Error(), detail) || e.Fix == "" {
		t.Fatalf("got %#v, want %s with %q and a fix", err, reason, detail)
	}
}

func tempFile(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func wantContent(t testing.TB, f File, want string) {
	t.Helper()
	data, err := os.ReadFile(f.Path)
	check(t, err)
	if string(data) != want || blobOf(data) != (blob{f.SHA256, f.Size}) {
		t.Fatalf("%+v holds %q, want %q", f, data, want)
	}
}

// rot replaces a cached file with another of the same size.
func rot(t testing.TB, f File) {
	t.Helper()
	check(t, os.Remove(f.Path))
	check(t, os.WriteFile(f.Path, make([]byte, f.Size), 0o600))
}

func wantNothingKept(t testing.TB, s *Store) {
	t.Helper()
	for _, folder := range []string{"blobs", "bundles", "partial"} {
		if left, err := os.ReadDir(filepath.Join(s.dir, folder)); len(left) > 0 || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
			t.Fatalf("%s has %v (%v)", folder, left, err)
		}
	}
}

func smallImage(t testing.TB, arch string, layers ...string) v1.Image {
	t.Helper()
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: arch})
	check(t, err)
	for _, content := range layers {
		image, err = mutate.AppendLayers(image, static.NewLayer([]byte(content), types.OCIUncompressedLayer))
		check(t, err)
	}
	return image
}

// smallSpec has files that hold "<name> <arch>".
func smallSpec(t testing.TB, archs ...string) BundleSpec {
	t.Helper()
	spec := BundleSpec{Versions: bundled, ClusterAPI: ClusterAPIVersion}
	add := func(arch string, names []string) {
		for _, name := range names {
			spec.Files = append(spec.Files, BundleFile{Name: name, Arch: arch, Path: tempFile(t, []byte(name+" "+arch))})
		}
	}
	add("", componentFiles)
	for _, arch := range archs {
		add(arch, slices.Concat(nodePrograms, cniPlugins, managementPrograms))
		spec.Images = append(spec.Images,
			BundleImage{etcdImage, smallImage(t, arch, "libc "+arch, "etcd "+arch)},
			BundleImage{proxyImage, smallImage(t, arch, "libc "+arch, "proxy "+arch)},
			BundleImage{"busybox", smallImage(t, arch, "busybox "+arch)})
	}
	return spec
}

func bundleBytes(t testing.TB, spec BundleSpec) []byte {
	t.Helper()
	var out bytes.Buffer
	check(t, WriteBundle(&out, spec))
	return out.Bytes()
}

func imported(t testing.TB, spec BundleSpec) (*Store, Source) {
	t.Helper()
	s := NewStore(t.TempDir())
	bundle, err := s.ImportBundle(t.Context(), tempFile(t, bundleBytes(t, spec)))
	check(t, err)
	return s, Source{Bundle: bundle.ID}
}

func reopened(s *Store) *Store { return NewStore(filepath.Dir(s.dir)) }
