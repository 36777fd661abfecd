package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

const maxKeySize = 1 << 20

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// logins turns settings into credentials. It opens each key once, as decrypting is slow by design.
type logins struct {
	folder string
	keys   map[keySource][]byte
}

// keySource has no path for the user's default key.
type keySource struct{ path, passphrase string }

func newLogins(folder string) *logins {
	return &logins{folder: folder, keys: map[keySource][]byte{}}
}

func (l *logins) resolve(from layered) (ssh.Credentials, *Error) {
	var credentials ssh.Credentials
	var errs [3]*Error
	credentials.Password, errs[0] = readSecret(keyPassword, from.get(keyPassword))
	credentials.Passphrase, errs[1] = readSecret(keyPassphrase, from.get(keyPassphrase))
	credentials.SudoPassword, errs[2] = readSecret(keySudoPassword, from.get(keySudoPassword))
	if err := cmp.Or(errs[:]...); err != nil {
		return credentials, err
	}
	file := from.trimmed(keyIdentityFile)
	if file.text == "" && credentials.Password != "" {
		return credentials, nil
	}
	source := keySource{path: file.text, passphrase: credentials.Passphrase}
	if l.keys[source] == nil {
		key, err := l.findKey(file, credentials.Passphrase)
		if err != nil {
			return credentials, err
		}
		l.keys[source] = key
	}
	credentials.PrivateKey = l.keys[source]
	return credentials, nil
}

// readSecret expands only a whole value, so a password may contain any of $, { and }.
func readSecret(key string, v value) (string, *Error) {
	secret := v.text
	if strings.HasPrefix(secret, "${") && strings.HasSuffix(secret, "}") {
		name := secret[2 : len(secret)-1]
		if !variableName.MatchString(name) {
			return "", fault(v.line, key+" looks like a variable but is not of the form ${NAME}",
				"Name one environment variable, and put the whole value in it.")
		}
		if secret = os.Getenv(name); secret == "" {
			return "", fault(v.line, fmt.Sprintf("%s needs the environment variable %s, which is unset or empty", key, name),
				"Export "+name+" before running Hawser.")
		}
	}
	if secret == "" || key == keyPassphrase {
		return secret, nil
	}
	return secret, invalid(v.line, key, ssh.Credentials{Password: secret})
}

func (l *logins) findKey(file value, passphrase string) ([]byte, *Error) {
	if strings.Contains(file.text, "PRIVATE KEY") {
		return nil, fault(file.line, "identityFile holds a key, not a path", "Save the key in a file, and give that file's path.")
	}
	if file.text != "" {
		return l.readKey(file, passphrase)
	}
	var first *Error
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		file.text = "~/.ssh/" + name
		if path, err := l.locate(file); err != nil || !exists(path) {
			continue
		}
		key, err := l.readKey(file, passphrase)
		if err == nil {
			return key, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, cmp.Or(first, fault(file.line, "the host has no key or password, and there is no default key in ~/.ssh",
		"Give identityFile or password, for this host or under defaults."))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (l *logins) readKey(file value, passphrase string) ([]byte, *Error) {
	const fix = "Give the path of a private key: absolute, under ~/, or relative to the inventory."
	path, failure := l.locate(file)
	if failure != nil {
		return nil, failure
	}
	what := "the key " + shown(path)
	// Opening a named pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() == 0) {
		return nil, fault(file.line, what+" is empty or not a file", fix)
	}
	key, err := readAtMost(path, maxKeySize)
	if err != nil {
		return nil, fault(file.line, "cannot read "+what+": "+withoutPath(err), fix)
	}
	return key, invalid(file.line, what, ssh.Credentials{PrivateKey: key, Passphrase: passphrase})
}

func (l *logins) locate(file value) (string, *Error) {
	switch {
	case filepath.IsAbs(file.text):
		return file.text, nil
	case !strings.HasPrefix(file.text, "~"):
		return filepath.Join(l.folder, file.text), nil
	}
	home, err := os.UserHomeDir()
	rest, own := strings.CutPrefix(file.text, "~/")
	if err != nil || !own {
		return "", fault(file.line, "cannot expand ~ in "+shown(file.text), "Begin the path with ~/ and set HOME, or give it in full.")
	}
	return filepath.Join(home, rest), nil
}

func invalid(line int, what string, credentials ssh.Credentials) *Error {
	if err, ok := errors.AsType[*ssh.Error](credentials.Validate()); ok {
		return fault(line, "cannot use "+what+": "+err.Detail, err.Fix)
	}
	return nil
}
