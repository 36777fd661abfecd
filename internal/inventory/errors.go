package inventory

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

// Error is a fault in an inventory. It holds no secrets.
type Error struct {
	File string
	// Line is zero when the fault has no one place.
	Line       int
	Cause, Fix string
}

// Error gives the place and the cause, and leaves Fix to the caller.
func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

func fault(line int, cause, fix string) *Error {
	return &Error{Line: line, Cause: cause, Fix: fix}
}

var secretKeyword = regexp.MustCompile(`(?i)pass(word|phrase)[\s:=]|PRIVATE KEY`)

// shown quotes the user's text for a message. It stops where a slip in the
// indentation or punctuation may have run a secret into it.
func shown(text string) string {
	end := 300
	if at := secretKeyword.FindStringIndex(text); at != nil {
		end = min(end, at[1])
	}
	if len(text) > end {
		text = strings.ToValidUTF8(text[:end], "") + "..."
	}
	return fmt.Sprintf("%q", text)
}

func withoutPath(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err.Error()
	}
	return err.Error()
}

// suggest gives the fix for an unknown word: the nearest known one, or else all of them.
func suggest(word string, known []string) string {
	plain := strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(word))
	best, least := "", 3
	for _, candidate := range known {
		if distance := editDistance(plain[:min(len(plain), 64)], strings.ToLower(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	for _, candidate := range known {
		if synonyms[plain] == candidate {
			best = candidate
		}
	}
	if best != "" {
		return fmt.Sprintf("Did you mean %q?", best)
	}
	return "Use one of: " + strings.Join(known, ", ") + "."
}

// synonyms are other tools' words for the same things.
var synonyms = map[string]string{
	"host": keyAddress, "hostname": keyAddress, "ip": keyAddress, "addr": keyAddress,
	"username": keyUser, "key": keyIdentityFile, "keyfile": keyIdentityFile, "keypath": keyIdentityFile,
	"privatekey": keyIdentityFile, "sshkey": keyIdentityFile, "nodeip": keyNodeAddress,
	"master": roleControlPlane, "controller": roleControlPlane, "nodes": keyHosts, "servers": keyHosts,
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
