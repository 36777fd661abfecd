package ssh

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestRedact(t *testing.T) {
	g := NewWithT(t)
	key := strings.TrimSpace(string(pemOf(t, newKey(t))))
	_, headless, _ := strings.Cut(key, "\n")
	hex := strings.Repeat("0a", 32)
	for text, want := range map[string]string{
		"a " + key + " b":                      "a * b",
		"a " + key[:100]:                       "a *",
		headless + " b":                        "* b",
		strings.ReplaceAll(key, "\n", `\n`):    "*",
		"--token abcdef.0123456789abcdef --v":  "--token * --v",
		"--certificate-key " + hex:             "--certificate-key *",
		`"certificateKey": "` + hex + `"`:      `"certificateKey": "*"`,
		"Using certificate key:\n" + hex:       "Using certificate key:\n*",
		"client-key-data: " + hex + "==\nnext": "client-key-data: *\nnext",
		"ca-cert-hash sha256:" + hex:           "ca-cert-hash sha256:" + hex,
		"overlapping, it's":                    "*, *",
		"+ echo " + Quote("it's"):              "+ echo '*'",
	} {
		g.Expect(Redact(text, "", "overlap", "lapping", "it's\n")).To(Equal(strings.ReplaceAll(want, "*", redacted)))
	}
}

func TestTailCutsNoSecretInHalf(t *testing.T) {
	filler := strings.Repeat("-", maxStderr-3)
	kept := tail{kept: []byte("canary" + filler)}
	NewWithT(t).Expect(kept.redacted([]string{"canary"})).To(Equal(redacted + filler))
}

func FuzzRedact(f *testing.F) {
	f.Add("before ", "canary", "canar")
	f.Fuzz(func(t *testing.T, before, secret, after string) {
		secret = strings.TrimSpace(secret)
		if secret == "" || strings.ContainsAny(secret, "[]") || strings.Contains(redacted, secret) {
			t.Skip("the replacement itself could spell it")
		}
		NewWithT(t).Expect(Redact(before+secret+after, secret)).NotTo(ContainSubstring(secret))
	})
}
