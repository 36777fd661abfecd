package lab

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/crypto/ssh"
)

type diskEntry struct {
	path    string
	mode    os.FileMode
	content string
}

// makeDisk writes what sets a host apart from the image into its overlay's upper layer.
func (h *Host) makeDisk() error {
	keys, err := h.keyFiles()
	if err != nil {
		return err
	}
	entries := append([]diskEntry{
		{path: "root", mode: os.ModeDir | 0o755},
		{path: "containerd", mode: os.ModeDir | 0o711},
		{path: "upper", mode: os.ModeDir | 0o755},
		{path: "upper/etc", mode: os.ModeDir | 0o755},
		{path: "upper/etc/ssh", mode: os.ModeDir | 0o755},
		{path: "upper/root", mode: os.ModeDir | 0o700},
		{path: "upper/root/.ssh", mode: os.ModeDir | 0o700},
		{"upper/etc/hostname", 0o644, h.Name + "\n"},
		{"upper/etc/hosts", 0o644, fmt.Sprintf("127.0.0.1 localhost\n::1 ip6-localhost\n%s %s\n", h.Address, h.Name)},
		{"upper/etc/resolv.conf", 0o644, "nameserver " + h.lab.Gateway() + "\n"},
		{"upper/etc/machine-id", 0o444, strings.ReplaceAll(uuid.NewString(), "-", "") + "\n"},
	}, keys...)
	for _, entry := range entries {
		if err := entry.write(h.path(entry.path)); err != nil {
			return err
		}
	}
	// Last, because it marks the disk as complete.
	return os.Symlink(h.lab.Image, h.path("lower"))
}

func (e diskEntry) write(path string) error {
	var err error
	if e.mode.IsDir() {
		err = os.Mkdir(path, e.mode)
	} else {
		err = os.WriteFile(path, []byte(e.content), e.mode)
	}
	if err != nil {
		return err
	}
	// The caller's umask must not show on the host.
	return os.Chmod(path, e.mode)
}

func (h *Host) keyFiles() ([]diskEntry, error) {
	loginKey, err := os.ReadFile(h.lab.KeyFile())
	if err != nil {
		return nil, err
	}
	login, err := ssh.ParsePrivateKey(loginKey)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", h.lab.KeyFile(), err)
	}
	entries := []diskEntry{{"upper/root/.ssh/authorized_keys", 0o600, string(ssh.MarshalAuthorizedKey(login.PublicKey()))}}

	_, edKey, edErr := ed25519.GenerateKey(rand.Reader)
	ecKey, ecErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	rsaKey, rsaErr := rsa.GenerateKey(rand.Reader, 2048)
	if err := errors.Join(edErr, ecErr, rsaErr); err != nil {
		return nil, err
	}
	for kind, key := range map[string]crypto.Signer{"ed25519": edKey, "ecdsa": ecKey, "rsa": rsaKey} {
		private, public, err := encodeKey(key)
		if err != nil {
			return nil, err
		}
		path := "upper/etc/ssh/ssh_host_" + kind + "_key"
		entries = append(entries, diskEntry{path, 0o600, string(private)}, diskEntry{path + ".pub", 0o644, string(public)})
	}
	return entries, nil
}

func writeLoginKey(path string) error {
	_, key, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return err
	}
	private, _, err := encodeKey(key)
	if err != nil {
		return err
	}
	return os.WriteFile(path, private, 0o600)
}

func encodeKey(key crypto.Signer) (private, public []byte, err error) {
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return nil, nil, err
	}
	publicKey, err := ssh.NewPublicKey(key.Public())
	if err != nil {
		return nil, nil, err
	}
	return pem.EncodeToMemory(block), ssh.MarshalAuthorizedKey(publicKey), nil
}
