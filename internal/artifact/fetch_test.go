package artifact

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestNodeDownloadsOnceAndThenNeedsNoNetwork(t *testing.T) {
	site, first := newSite(t), quickStore(t)
	stores := []*Store{first, reopened(first), reopened(first)} // each locks as another process would
	var group errgroup.Group
	for i := range 100 {
		group.Go(func() error {
			_, err := site.node(t, stores[i%len(stores)])
			return err
		})
	}
	check(t, group.Wait())
	site.Close()
	for address, n := range site.requests {
		if n != 1 {
			t.Errorf("%s was asked for %d times", address, n)
		}
	}
	node, err := site.node(t, reopened(first))
	check(t, err)
	var names []string
	for _, f := range slices.Concat(node.Programs, node.CNIPlugins) {
		wantContent(t, f, f.Name)
		names = append(names, f.Name)
	}
	want := "containerd containerd-shim-runc-v2 ctr runc kubeadm kubelet kubectl bandwidth bridge host-local loopback portmap ptp"
	if strings.Join(names, " ") != want || node.Versions != bundled || node.Images != nil {
		t.Fatalf("got %+v", node)
	}
}

func TestDamagedCacheIsDownloadedAgain(t *testing.T) {
	site, s := newSite(t), quickStore(t)
	node, err := site.node(t, s)
	check(t, err)
	rot(t, node.Programs[0])
	_, err = site.node(t, reopened(s))
	check(t, err)
	wantContent(t, node.Programs[0], "containerd")
	if site.count(containerdPath) != 2 || site.count(kubeletPath) != 1 {
		t.Fatalf("requests: %v", site.requests)
	}
}

func TestMirrorsDoNotShareDownloads(t *testing.T) {
	s, first, second := quickStore(t), newSite(t), newSite(t)
	first.publish(kubeletPath, ".sha256", []byte("patched"))
	_, err := first.node(t, s)
	check(t, err)
	node, err := second.node(t, s)
	check(t, err)
	wantContent(t, node.Programs[5], "kubelet")
}

func TestBadDownloadsAreNotCached(t *testing.T) {
	for name, c := range map[string]struct {
		spoil          func(*site)
		reason, detail string
	}{
		"changed":      {func(s *site) { s.files[kubeletPath] = "other" }, ReasonChecksumMismatch, kubeletPath},
		"absent":       {func(s *site) { delete(s.files, cniPath) }, ReasonArtifactNotFound, cniPath},
		"no sum file":  {func(s *site) { delete(s.files, runcPath+".sha256sum") }, ReasonArtifactNotFound, "runc.sha256sum"},
		"no sum":       {func(s *site) { s.files[kubeletPath+".sha256"] = "<html>" }, ReasonArtifactInvalid, "no SHA-256 for kubelet"},
		"endless sums": {func(s *site) { s.files[kubeletPath+".sha256"] = strings.Repeat("x", 2<<20) }, ReasonArtifactInvalid, "1 MiB"},
		"not gzip":     {func(s *site) { s.publish(cniPath, ".sha256", []byte("text")) }, ReasonArtifactInvalid, "cannot unpack"},
		"no member":    {func(s *site) { s.publish(cniPath, ".sha256", targz(t, "bandwidth")) }, ReasonArtifactInvalid, "no bridge"},
	} {
		t.Run(name, func(t *testing.T) {
			bad, s := newSite(t), quickStore(t)
			c.spoil(bad)
			for range 2 {
				_, err := bad.node(t, s)
				wantFailure(t, err, c.reason, c.detail)
			}
		})
	}
}

func TestManagementDownloads(t *testing.T) {
	needLinux(t)
	site := newSite(t)
	set, err := quickStore(t).Management(t.Context(), Source{Mirror: site.URL})
	check(t, err)
	wantContent(t, set.APIServer, "kube-apiserver")
	wantContent(t, set.ControllerManager, "kube-controller-manager")
	wantContent(t, set.Components[1], componentText+"bootstrap")

	site = newSite(t)
	site.files[capiPath+"core-components.yaml"] = "<html>Please log in</html>"
	_, err = quickStore(t).Management(t.Context(), Source{Mirror: site.URL})
	wantFailure(t, err, ReasonArtifactInvalid, "core-components.yaml")
}

func TestBadRequestsAreRefusedBeforeAnyDownload(t *testing.T) {
	site, s := newSite(t), quickStore(t)
	src := Source{Mirror: site.URL}
	for _, version := range []string{"1.34.3", "v1.34", "v1.34.3/../../x", "latest"} {
		_, err := s.Node(t.Context(), src, Versions{Kubernetes: version}, "amd64")
		wantFailure(t, err, ReasonInvalidVersion, version)
	}
	_, err := s.Node(t.Context(), src, Versions{}, "../x")
	wantFailure(t, err, ReasonUnsupportedPlatform, "../x")
	host := strings.TrimPrefix(site.URL, "http://")
	for _, mirror := range []string{host, "ftp://" + host, "http://", "http://me:hunter2@" + host, site.URL + "?token=hunter2"} {
		_, err := s.Node(t.Context(), Source{Mirror: mirror}, Versions{}, "amd64")
		wantFailure(t, err, ReasonInvalidMirror, "mirror")
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q shows the secret", err)
		}
	}
	if len(site.requests) > 0 {
		t.Fatalf("requests: %v", site.requests)
	}
}

func TestOneCallerLeavingDoesNotFailAnother(t *testing.T) {
	site, s := newSite(t), quickStore(t)
	started := make(chan struct{})
	site.intercept = func(_ http.ResponseWriter, r *http.Request, n int) bool {
		if r.URL.Path == kubeletPath && n == 1 {
			close(started)
			<-r.Context().Done()
		}
		return false
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var leaver, stayer errgroup.Group
	leaver.Go(func() error {
		_, err := s.Node(ctx, Source{Mirror: site.URL}, bundled, "arm64")
		return err
	})
	<-started
	stayer.Go(func() error {
		_, err := site.node(t, s)
		return err
	})
	cancel()
	if err := leaver.Wait(); !errors.Is(err, context.Canceled) {
		t.Errorf("the caller that left got %v", err)
	}
	check(t, stayer.Wait())
}

func FuzzFindChecksum(f *testing.F) {
	sum := strings.Repeat("aB", 32)
	for _, text := range []string{sum, sum + "\r\n", sum + "  runc\n", "Hash: SHA256\n" + sum + " *dist/runc"} {
		if got, ok := findChecksum(text, "runc"); !ok || got != strings.ToLower(sum) {
			f.Fatalf("%q gave %q", text, got)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, ok := findChecksum(text, "runc"); ok && (len(got) != 64 || !strings.Contains(strings.ToLower(text), got)) {
			t.Fatalf("got %q", got)
		}
	})
}
