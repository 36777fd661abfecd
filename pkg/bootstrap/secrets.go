package bootstrap

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// minSecretBytes keeps short words, whose redaction would garble the output, off the list.
const minSecretBytes = 8

var (
	bootstrapToken = regexp.MustCompile(`\b[a-z0-9]{6}\.([a-z0-9]{16})\b`)
	secretField    = regexp.MustCompile(
		`(?i)(?:token|password|certificate-?key|client-key-data|secret[_-]?(?:access[_-]?)?key)["']?[ \t]*[:=][ \t]*["']?([^\s"'$/][^\s"']*)`)
	privateKey = regexp.MustCompile(`PRIVATE KEY-----([A-Za-z0-9+/=\s]+)-----END`)
)

// findSecrets adds the credentials that it recognizes in texts to the known ones. A private key is listed line by
// line, since output is redacted that way.
func findSecrets(texts, known []string) []string {
	secrets := slices.Clone(known)
	for _, text := range texts {
		for _, m := range bootstrapToken.FindAllStringSubmatch(text, -1) {
			secrets = append(secrets, m...)
		}
		for _, m := range secretField.FindAllStringSubmatch(text, -1) {
			secrets = append(secrets, m[1])
		}
		for _, m := range privateKey.FindAllStringSubmatch(text, -1) {
			secrets = append(secrets, strings.Fields(m[1])...)
		}
	}
	secrets = slices.DeleteFunc(secrets, func(s string) bool { return len(s) < minSecretBytes })
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(secrets)
}
