package ssh

import (
	"regexp"
	"slices"
	"strings"
)

const (
	redacted = "[redacted]"
	// A line of a longer secret is hidden on its own from this length up.
	minSecretLine = 16
)

// In each pattern, the first group is the secret.
var secretPatterns = []*regexp.Regexp{
	// A private key, to the end of the text if it was cut off.
	regexp.MustCompile(`(?s)(-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----.*?(?:-----END [A-Z0-9 ]*PRIVATE KEY-----|\z))`),
	// A private key that has lost its beginning.
	regexp.MustCompile(`((?:[A-Za-z0-9+/=]+(?:\r?\n|\\n)[ \t]*)+-----END [A-Z0-9 ]*PRIVATE KEY-----)`),
	// A kubeadm bootstrap token, also just after a terminal's escape sequence.
	regexp.MustCompile(`(?:\b|_|\\[nt]|\[[0-9;]*[A-Za-z])([a-z0-9]{6}\.[a-z0-9]{16})\b`),
	// kubeadm's certificate key: a flag, a field, or the line after "Using certificate key:".
	regexp.MustCompile(`(?i)certificate[-_ ]?key(?:[\s"':=\\]|\\n)*([0-9a-f]{32,})`),
	// A kubeconfig's private key.
	regexp.MustCompile(`client-key-data[\s"':\\]+([A-Za-z0-9+/=]{16,})`),
}

// Redact hides the given secrets in text, along with PEM private keys (even cut off),
// kubeconfig keys, kubeadm bootstrap tokens and kubeadm certificate keys.
func Redact(text string, secrets ...string) string { return redactFrom(text, 0, secrets) }

// redactFrom returns text[from:] redacted. All secrets are found before any is replaced,
// so that one which overlaps another, or the cut, is hidden whole.
func redactFrom(text string, from int, secrets []string) string {
	hidden := make([]bool, len(text))
	hide := func(start, end int) {
		for i := start; i < end; i++ {
			hidden[i] = true
		}
	}
	for _, pattern := range secretPatterns {
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			hide(match[2], match[3])
		}
	}
	for _, secret := range spellings(secrets) {
		for at, done := 0, 0; ; at++ {
			next := strings.Index(text[at:], secret)
			if next < 0 {
				break
			}
			at += next
			hide(max(at, done), at+len(secret))
			done = at + len(secret)
		}
	}
	var out strings.Builder
	for i := from; i < len(text); i++ {
		if !hidden[i] {
			out.WriteByte(text[i])
		} else if i == from || !hidden[i-1] {
			out.WriteString(redacted)
		}
	}
	return out.String()
}

// spellings lists the forms in which secrets come back: trimmed, quoted, or line by line.
func spellings(secrets []string) []string {
	var forms []string
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); secret == "" {
			continue
		}
		quoted := Quote(secret)
		forms = append(forms, secret, quoted[1:len(quoted)-1])
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= minSecretLine {
				forms = append(forms, line)
			}
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}
