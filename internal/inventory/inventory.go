// Package inventory reads a file of hosts, and resolves and validates them without connecting.
//
// A format's reader turns text into a listing. All that follows is the same for every format.
package inventory

import (
	"path/filepath"

	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

const (
	maxFileSize = 10 << 20
	maxHosts    = 100_000
	maxDepth    = 64
	maxItems    = 1_000_000
	// These bound what a small file can grow to through aliases and defaults.
	maxExpandedSize = 100 << 20
	maxLabels       = 2_000_000
)

// Host is one host of an inventory, with defaults applied and credentials read.
type Host struct {
	Name, Address string
	Port          int
	// Role is "control-plane", "worker", or empty for either.
	User, Role string
	Labels     map[string]string
	// NodeAddress and HostKey may be empty. HostKey has the form "type base64".
	NodeAddress, HostKey string
	Credentials          ssh.Credentials
}

// Load returns the hosts of the inventory at path, in the file's order. Its error is an *Error.
func Load(path string) ([]Host, error) {
	hosts, err := load(path)
	if err != nil {
		err.File = path
		return nil, err
	}
	return hosts, nil
}

func load(path string) ([]Host, *Error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	listed, err := readNative(text)
	if err != nil {
		return nil, err
	}
	return resolve(listed, newLogins(filepath.Dir(path)))
}

// The settings of a host, by their names in the native format.
const (
	keyName         = "name"
	keyAddress      = "address"
	keyPort         = "port"
	keyUser         = "user"
	keyRole         = "role"
	keyLabels       = "labels"
	keyNodeAddress  = "nodeAddress"
	keyHostKey      = "hostKey"
	keyIdentityFile = "identityFile"
	keyPassword     = "password"
	keyPassphrase   = "passphrase"
	keySudoPassword = "sudoPassword"
)

// listing is what a file says, before any of it is interpreted.
type listing struct {
	defaults entry
	hosts    []entry
}

type entry struct {
	line             int
	settings, labels map[string]value
}

type value struct {
	text string
	line int
}
