package artifact

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func drain(t *testing.T, d *downloader, address string) error {
	t.Helper()
	return d.get(t.Context(), address, maxChecksumSize, func(body io.Reader) error {
		_, err := io.Copy(io.Discard, body)
		return err
	})
}

func sendHalf(w http.ResponseWriter) {
	w.Header().Set("Content-Length", "8")
	_, _ = io.WriteString(w, "half")
	_ = http.NewResponseController(w).Flush()
}

func TestPassingFaultsAreRetried(t *testing.T) {
	site := newSite(t)
	site.intercept = func(w http.ResponseWriter, _ *http.Request, n int) bool {
		switch n {
		case 1:
			w.WriteHeader(http.StatusBadGateway)
		case 2:
			sendHalf(w)
		}
		return n < 3
	}
	node, err := site.node(t, quickStore(t))
	check(t, err)
	wantContent(t, node.Programs[5], "kubelet")
}

func TestLastingFaultsEndTheDownload(t *testing.T) {
	for detail, c := range map[string]struct {
		handler  http.HandlerFunc
		requests int32
	}{
		"HTTP 503":           {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }, 3},
		"HTTP 403":           {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }, 1},
		"too many redirects": {http.RedirectHandler("/?token=hunter2", http.StatusFound).ServeHTTP, 30},
	} {
		t.Run(detail, func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				c.handler(w, r)
			}))
			defer server.Close()
			err := drain(t, quickStore(t).downloader, server.URL)
			wantFailure(t, err, ReasonDownloadFailed, detail)
			if requests.Load() != c.requests || strings.Contains(err.Error(), "hunter2") {
				t.Fatalf("got %q after %d requests", err, requests.Load())
			}
		})
	}
}

func TestSilenceEndsTheDownload(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/midway" {
			sendHalf(w)
		}
		<-r.Context().Done()
	}))
	defer server.Close()
	d := newDownloader()
	d.silence = 100 * time.Millisecond
	for _, path := range []string{"/at-once", "/midway"} {
		err := drain(t, d, server.URL+path)
		wantFailure(t, err, ReasonDownloadFailed, "sent nothing for 100ms")
	}
}

func TestHTTPSIsNotGivenUp(t *testing.T) {
	plain := newSite(t)
	secure := httptest.NewTLSServer(http.RedirectHandler(plain.URL+kubeletPath, http.StatusFound))
	defer secure.Close()
	d := quickStore(t).downloader
	d.client.Transport = secure.Client().Transport
	err := drain(t, d, secure.URL)
	wantFailure(t, err, ReasonDownloadFailed, "plain http")
	if plain.count(kubeletPath) > 0 {
		t.Fatal("the redirect was followed")
	}
}
