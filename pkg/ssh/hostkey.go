package ssh

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
)

// ParseHostKey returns a host key in the canonical form "type base64". It also takes
// a line of known_hosts or ssh-keyscan, or a .pub file with its comment.
func ParseHostKey(text string) (string, error) {
	key, err := parseHostKey(text)
	if err != nil {
		return "", err
	}
	return canonical(key), nil
}

// Fingerprint returns a key's SHA-256 fingerprint as ssh-keygen -l shows it, or "" if it is no host key.
func Fingerprint(key string) string {
	parsed, err := parseHostKey(key)
	if err != nil {
		return ""
	}
	return ssh.FingerprintSHA256(parsed)
}

func parseHostKey(text string) (ssh.PublicKey, error) {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	switch {
	case strings.Contains(text, "PRIVATE KEY-----"):
		return nil, errors.New("a private key is given in place of the host's public key")
	case len(lines) == 0:
		return nil, errors.New("the host key is empty")
	case len(lines) > 1:
		return nil, fmt.Errorf("one host key is expected, but there are %d lines", len(lines))
	case strings.HasPrefix(lines[0], "@"):
		return nil, errors.New("a @revoked or @cert-authority line is not a host's own key")
	case strings.HasPrefix(lines[0], "SHA256:"):
		return nil, errors.New("a fingerprint is given in place of the whole host key")
	}
	// A known_hosts line has its host names where authorized_keys has options.
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(lines[0]))
	if err != nil {
		return nil, errors.New(`the host key is not a public key of the form "ssh-ed25519 AAAA..."`)
	}
	if !slices.Contains(hostKeyTypes(), key.Type()) {
		return nil, fmt.Errorf("host keys of type %s are not supported", key.Type())
	}
	return key, nil
}

func canonical(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// hostKeyTypes is in OpenSSH's order, so that a first contact sees the key that ssh shows.
func hostKeyTypes() []string {
	return []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSA}
}

// hostKeyAlgorithms lists what the canonical keys can sign with; with no keys, everything.
func hostKeyAlgorithms(keys []string) []string {
	var algorithms []string
	for _, keyType := range hostKeyTypes() {
		pinned := slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, keyType+" ") })
		switch {
		case len(keys) > 0 && !pinned:
		case keyType == ssh.KeyAlgoRSA:
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		default:
			algorithms = append(algorithms, keyType)
		}
	}
	return algorithms
}

// trust decides which keys a host may show.
type trust struct {
	mu         sync.Mutex
	pinned     []string
	onFirstUse bool
	// accepted is the key that last passed, and seen the one last shown.
	accepted, seen string
}

// expected returns the canonical keys that would pass, or none before a first contact.
func (t *trust) expected() ([]string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.expectedLocked()
}

func (t *trust) expectedLocked() ([]string, error) {
	if len(t.pinned) == 0 && t.accepted != "" {
		return []string{t.accepted}, nil
	}
	return canonicalKeys(t.pinned)
}

func canonicalKeys(texts []string) ([]string, error) {
	keys := make([]string, len(texts))
	for i, text := range texts {
		var err error
		if keys[i], err = ParseHostKey(text); err != nil {
			return nil, &Error{
				Reason: ReasonHostKeyUnknown,
				Detail: fmt.Sprintf("pinned host key %d cannot be used: %v", i+1, err),
				Fix:    "Pin the content of the host's /etc/ssh/ssh_host_ed25519_key.pub.",
			}
		}
	}
	return keys, nil
}

func (t *trust) verify(address string, key ssh.PublicKey) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	expected, err := t.expectedLocked()
	if err != nil {
		return err
	}
	t.seen = canonical(key)
	switch {
	case slices.Contains(expected, t.seen), len(expected) == 0 && t.onFirstUse:
		t.accepted = t.seen
		return nil
	case len(expected) == 0:
		return &Error{
			Reason: ReasonHostKeyUnknown,
			Detail: fmt.Sprintf("no host key is pinned for %s, which shows %s", address, describeKeys(t.seen)),
			Fix:    "Compare that with ssh-keygen -l on the host's /etc/ssh/ssh_host_*_key.pub, then pin: " + t.seen,
		}
	default:
		return &Error{
			Reason: ReasonHostKeyChanged,
			Detail: fmt.Sprintf("the host key of %s has changed: expected %s, got %s",
				address, describeKeys(expected...), describeKeys(t.seen)),
			Fix: "Another machine may be answering at this address. If the host was reinstalled, " +
				"check the new fingerprint on its console, then pin the new key.",
		}
	}
}

// repin adopts the target's rules unless they put the accepted key in doubt.
func (t *trust) repin(target Target) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if slices.Equal(t.pinned, target.HostKeys) && t.onFirstUse == target.TrustOnFirstUse {
		return true
	}
	keys, err := canonicalKeys(target.HostKeys)
	if err != nil || !slices.Contains(keys, t.accepted) {
		return false
	}
	t.pinned, t.onFirstUse = slices.Clone(target.HostKeys), target.TrustOnFirstUse
	return true
}

// firstUseKey returns the key that was trusted without a pin, if any.
func (t *trust) firstUseKey() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.pinned) > 0 {
		return ""
	}
	return t.accepted
}

func (t *trust) lastKey() string {
	// Callers pin this, so a later impostor must not displace it.
	if key := t.firstUseKey(); key != "" {
		return key
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.seen
}

func describeKeys(keys ...string) string {
	described := make([]string, len(keys))
	for i, key := range keys {
		keyType, _, _ := strings.Cut(key, " ")
		described[i] = keyType + " " + Fingerprint(key)
	}
	return strings.Join(described, " or ")
}
