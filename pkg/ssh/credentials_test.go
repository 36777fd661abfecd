package ssh

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/crypto/ssh"
)

func TestValidate(t *testing.T) {
	g := NewWithT(t)
	key := newKey(t)
	plain := pemOf(t, key)
	block, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("right"))
	g.Expect(err).NotTo(HaveOccurred())
	locked := pem.EncodeToMemory(block)

	for _, good := range []Credentials{
		{Password: "x"},
		{PrivateKey: plain, Passphrase: "unused"},
		{PrivateKey: []byte("\ufeff" + strings.ReplaceAll(string(plain), "\n", "\r\n"))},
		{PrivateKey: locked, Passphrase: "right"},
	} {
		g.Expect(good.Validate()).To(Succeed())
	}
	for cause, bad := range map[string]Credentials{
		"no private key or password": {SudoPassword: "x"},
		"no passphrase":              {PrivateKey: locked},
		"passphrase does not open":   {PrivateKey: locked, Passphrase: "wrong"},
		"not a private key":          {PrivateKey: []byte("hello")},
		"public key is given":        {PrivateKey: ssh.MarshalAuthorizedKey(signerOf(t, key).PublicKey())},
		"damaged":                    {PrivateKey: plain[:150]},
		"PuTTY":                      {PrivateKey: []byte("PuTTY-User-Key-File-3: ssh-ed25519")},
		"line break":                 {Password: "x\n"},
	} {
		g.Expect(bad.Validate()).To(failWith(ReasonInvalidCredentials, cause))
	}
}

func TestCredentialsAreNeverPrinted(t *testing.T) {
	g := NewWithT(t)
	target := Target{Credentials: Credentials{PrivateKey: []byte("canary"), Passphrase: "canary", Password: "canary", SudoPassword: "canary"}}
	client := newTestPool(t).Client("a", target)
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
		g.Expect(fmt.Sprintf(strings.Repeat(verb, 3), target, &target.Credentials, client)).NotTo(ContainSubstring("canary"), verb)
	}
	g.Expect(json.Marshal(target.Credentials)).To(MatchJSON("{}"))
	g.Expect(client.Redact("a canary")).To(Equal("a [redacted]"))
}
