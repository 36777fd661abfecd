package management

import (
	"crypto/tls"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hawser-sh/cluster-api-provider-hawser/internal/state"
)

// allListeners are those of the API, etcd and the webhooks.
func allListeners(g Gomega, s *server) []string {
	var addresses []string
	g.Eventually(func() []string {
		addresses = listeners(g, s.Process.Pid)
		for _, pid := range children(s.Process.Pid) {
			addresses = append(addresses, listeners(g, pid)...)
		}
		return addresses
	}).Should(HaveLen(3))
	return addresses
}

// admits reports whether a server answers the holder of the named certificate, or of none.
func admits(g Gomega, folder state.Folder, address, certificate string) bool {
	config := &tls.Config{InsecureSkipVerify: true}
	if certificate != "" {
		pair, err := tls.LoadX509KeyPair(folder.Path("run", certificate+".crt"), folder.Path("run", certificate+".key"))
		g.Expect(err).NotTo(HaveOccurred())
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}).Get("https://" + address + "/version")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode != http.StatusUnauthorized
}

func TestEveryListenerIsOnLoopback(t *testing.T) {
	g := NewWithT(t)
	g.Expect(allListeners(g, sharedServer(g))).To(HaveEach(HavePrefix("127.0.0.1:")))
}

func TestEveryListenerNeedsItsOwnClientCertificate(t *testing.T) {
	g := NewWithT(t)
	s := sharedServer(g)
	var admitted [][]string
	for _, address := range allListeners(g, s) {
		admitted = append(admitted, slices.DeleteFunc([]string{"", "admin", "etcd"}, func(name string) bool { return !admits(g, s.folder, address, name) }))
	}
	g.Expect(admitted).To(ConsistOf([]string{"admin"}, []string{"admin"}, []string{"etcd"}))
}

func TestTheStateFolderIsPrivate(t *testing.T) {
	g := NewWithT(t)
	folder := sharedServer(g).folder
	entries, err := fs.Glob(os.DirFS(string(folder)), "*")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(entries).To(ConsistOf("artifacts", "etcd", "logs", "plane.lock", "run", "state.json"))
	inner, err := fs.Glob(os.DirFS(string(folder)), "*/*")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(inner).NotTo(ContainElement(HaveSuffix("ca.key")))
	for _, name := range slices.Concat([]string{"."}, entries, inner) {
		info, err := os.Stat(folder.Path(name))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(info.Mode().Perm()&0o077).To(BeZero(), "%s has mode %s", name, info.Mode())
	}
}
