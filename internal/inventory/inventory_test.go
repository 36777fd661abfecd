package inventory

import (
	"crypto/ed25519"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	cryptossh "golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"

	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

const sample = `defaults:
  user: ubuntu
  password: ${LOGIN}
  labels: {site: a, tier: 1.10}
hosts:
  - &first
    name: rack1-01
    address: 192.0.2.11
    role: control-plane
    labels: {site: b, gpu: true, slot: 007, empty: }
  - <<: *first
    name: rack1-02
    address: Two.Example.com
    port: "2222"
    nodeAddress: 198.51.100.2
    sudoPassword: 'pä$${s}'
  - {address: "[2001:DB8:0::3]", user: ops, password: 0123}
`

func write(t *testing.T, path string, data []byte) string {
	t.Helper()
	g := NewWithT(t)
	g.Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	g.Expect(os.WriteFile(path, data, 0o600)).To(Succeed())
	return path
}

func loadIn(t *testing.T, folder, text string) ([]Host, error) {
	t.Helper()
	return Load(write(t, filepath.Join(folder, "hosts.yaml"), []byte(text)))
}

// newHome keeps the real user's keys out of a test.
func newHome(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	return home
}

func newKey(t *testing.T, passphrase string) (private []byte, public string) {
	t.Helper()
	g := NewWithT(t)
	_, key, err := ed25519.GenerateKey(nil)
	g.Expect(err).NotTo(HaveOccurred())
	block, err := cryptossh.MarshalPrivateKey(key, "")
	if passphrase != "" {
		block, err = cryptossh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase))
	}
	g.Expect(err).NotTo(HaveOccurred())
	signer, err := cryptossh.NewSignerFromKey(key)
	g.Expect(err).NotTo(HaveOccurred())
	return pem.EncodeToMemory(block), strings.TrimSpace(string(cryptossh.MarshalAuthorizedKey(signer.PublicKey())))
}

func TestLoad(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("LOGIN", "from-env")
	labels := map[string]string{"site": "b", "tier": "1.10", "gpu": "true", "slot": "007", "empty": ""}
	want := []Host{{
		Name: "rack1-01", Address: "192.0.2.11", Port: 22, User: "ubuntu", Role: "control-plane", Labels: labels,
		Credentials: ssh.Credentials{Password: "from-env"},
	}, {
		Name: "rack1-02", Address: "two.example.com", Port: 2222, User: "ubuntu", Role: "control-plane", Labels: labels,
		NodeAddress: "198.51.100.2", Credentials: ssh.Credentials{Password: "from-env", SudoPassword: "pä$${s}"},
	}, {
		Name: "host-2001-db8--3", Address: "2001:db8::3", Port: 22, User: "ops", Labels: map[string]string{"site": "a", "tier": "1.10"},
		Credentials: ssh.Credentials{Password: "0123"},
	}}
	texts := []string{sample, "\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), "---\n" + sample + "---\n"}
	for _, order := range []unicode.Endianness{unicode.BigEndian, unicode.LittleEndian} {
		for _, mark := range []unicode.BOMPolicy{unicode.UseBOM, unicode.IgnoreBOM} {
			text, err := unicode.UTF16(order, mark).NewEncoder().String(sample)
			g.Expect(err).NotTo(HaveOccurred())
			texts = append(texts, text)
		}
	}
	for i, text := range texts {
		g.Expect(loadIn(t, t.TempDir(), text)).To(Equal(want), "spelling %d", i)
	}
}

func TestDerivedNames(t *testing.T) {
	g := NewWithT(t)
	for host, name := range map[string]string{
		"address: 192.0.2.1":             "host-192-0-2-1",
		"address: 192.0.2.1, port: 2222": "host-192-0-2-1-2222",
		"address: '::1'":                 "host---1",
		"address: Node_1.example.com.":   "node-1.example.com",
	} {
		g.Expect(loadIn(t, t.TempDir(), "hosts: [{password: x, "+host+"}]")).
			To(ConsistOf(And(HaveField("Name", name), HaveField("User", "root"))))
	}
}

func TestKeys(t *testing.T) {
	g := NewWithT(t)
	home, folder := newHome(t), t.TempDir()
	usual, public := newKey(t, "")
	locked, _ := newKey(t, "canary")
	write(t, filepath.Join(home, ".ssh", "id_ed25519"), locked)
	write(t, filepath.Join(folder, "keys", "one"), usual)
	write(t, filepath.Join(folder, "one.pub"), []byte(public))
	with := func(settings string) ([]Host, error) {
		return loadIn(t, folder, "hosts: [{address: a, "+settings+"}]")
	}
	use := func(key []byte) OmegaMatcher { return ConsistOf(HaveField("Credentials.PrivateKey", key)) }

	g.Expect(with("identityFile: keys/one")).To(use(usual))
	g.Expect(with("identityFile: ~/.ssh/id_ed25519, passphrase: canary")).To(use(locked))
	g.Expect(with("passphrase: canary")).To(use(locked))
	g.Expect(with("password: x")).To(ConsistOf(HaveField("Credentials.PrivateKey", BeEmpty())))
	g.Expect(with("password: x, hostKey: " + public + " root@a")).To(ConsistOf(HaveField("HostKey", public)))
	for settings, cause := range map[string]string{
		"":                      "no passphrase",
		"passphrase: wrong":     "does not open",
		"identityFile: one.pub": "public key",
		"identityFile: keys":    "not a file",
		"identityFile: absent":  "no such file",
		"identityFile: ~bob/k":  "cannot expand",
	} {
		_, err := with(settings)
		g.Expect(err).To(MatchError(ContainSubstring(cause)))
	}
	write(t, filepath.Join(home, ".ssh", "id_rsa"), usual)
	g.Expect(with("")).To(use(usual), "the first default key that can be opened")
}
