package artifact

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"time"
)

// These are spelled out, so that a slip in the product's addresses cannot cancel itself.
const (
	kubeletPath    = "/dl.k8s.io/release/v1.33.4/bin/linux/arm64/kubelet"
	containerdPath = "/github.com/containerd/containerd/releases/download/v1.7.32/containerd-static-1.7.32-linux-arm64.tar.gz"
	runcPath       = "/github.com/opencontainers/runc/releases/download/v1.1.5/runc"
	cniPath        = "/github.com/containernetworking/plugins/releases/download/v1.1.1/cni-plugins-linux-arm64-v1.1.1.tgz"
	capiPath       = "/github.com/kubernetes-sigs/cluster-api/releases/download/" + ClusterAPIVersion + "/"
	componentText  = "---\nkind: CustomResourceDefinition\n"
)

// site is a mirror whose programs hold their own names.
type site struct {
	*httptest.Server
	files map[string]string

	mu       sync.Mutex
	requests map[string]int
	// intercept may answer the nth request for a path itself.
	intercept func(w http.ResponseWriter, r *http.Request, n int) bool
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{files: map[string]string{}, requests: map[string]int{}}
	program := func(address string) {
		s.files[address], s.files[address+".sha256"] = path.Base(address), blobOf([]byte(path.Base(address))).SHA256
	}
	for _, name := range []string{"kubeadm", "kubelet", "kubectl"} {
		program(path.Dir(kubeletPath) + "/" + name)
	}
	for _, name := range []string{"kube-apiserver", "kube-controller-manager"} {
		program("/dl.k8s.io/release/" + DefaultKubernetesVersion + "/bin/linux/" + hostArch + "/" + name)
	}
	for _, name := range []string{"core", "bootstrap", "control-plane"} {
		s.files[capiPath+name+"-components.yaml"] = componentText + name
	}
	s.publish(containerdPath, ".sha256sum", targz(t, "bin/containerd-stress", "bin/ctr", "bin/containerd", "bin/containerd-shim-runc-v2"))
	s.publish(cniPath, ".sha256", targz(t, "./LICENSE", "./bandwidth", "./bridge", "./dhcp", "./host-local", "./loopback", "./portmap", "./ptp"))
	s.files[runcPath+".arm64"] = "runc"
	s.files[runcPath+".sha256sum"] = "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n" + strings.Repeat("0", 64) + "  runc.amd64\n" +
		blobOf([]byte("runc")).SHA256 + "  runc.arm64\n-----BEGIN PGP SIGNATURE-----\n"
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *site) publish(address, suffix string, data []byte) {
	s.files[address], s.files[address+suffix] = string(data), blobOf(data).SHA256+"  "+path.Base(address)+"\n"
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests[r.URL.Path]++
	n := s.requests[r.URL.Path]
	s.mu.Unlock()
	if s.intercept != nil && s.intercept(w, r, n) {
		return
	}
	if text, ok := s.files[r.URL.Path]; ok {
		_, _ = strings.NewReader(text).WriteTo(w)
	} else {
		http.NotFound(w, r)
	}
}

func (s *site) count(address string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[address]
}

func (s *site) node(t *testing.T, store *Store) (*NodeSet, error) {
	t.Helper()
	return store.Node(t.Context(), Source{Mirror: s.URL + "/"}, bundled, "arm64")
}

func quickStore(t *testing.T) *Store {
	t.Helper()
	s := NewStore(t.TempDir())
	s.downloader.backoff = time.Millisecond
	return s
}

func targz(t testing.TB, names ...string) []byte {
	t.Helper()
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, name := range names {
		check(t, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(path.Base(name)))}))
		_, err := archive.Write([]byte(path.Base(name)))
		check(t, err)
	}
	check(t, archive.Close())
	check(t, zipped.Close())
	return out.Bytes()
}
