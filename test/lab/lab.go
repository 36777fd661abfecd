// Package lab runs bare Debian hosts in Linux namespaces, on a bridge that nothing can leave.
// See docs/lab.md.
package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// ErrNotRunning is what Open and a closed lab's methods return.
var ErrNotRunning = errors.New("no lab is running")

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,39}$`)

// Options describes a new lab. The zero value works.
type Options struct {
	// Name labels the lab's cgroups and need not be unique. The default is "lab".
	Name string
	// Dir holds the hosts' disks and the login key. The default is a new temporary folder.
	Dir string
	// ImageDir caches the hosts' image. The default is out/lab-image in the enclosing Go module.
	ImageDir string
	// Detach lets the lab outlive this process.
	Detach bool
}

// Lab is a bridge and its hosts. Its methods may be called concurrently.
type Lab struct {
	record
	// owned is set in the process that made the lab.
	owned bool
}

// New makes a lab with no hosts, after removing what crashed labs left.
func New(ctx context.Context, opts Options) (*Lab, error) {
	name := cmp.Or(opts.Name, "lab")
	if !validName.MatchString(name) {
		return nil, fmt.Errorf("lab name %q: use up to 40 lower-case letters, digits and hyphens", name)
	}
	if err := ready(); err != nil {
		return nil, err
	}
	image, release, err := ensureImage(ctx, opts.ImageDir)
	if err != nil {
		return nil, err
	}
	defer release()

	unlock, err := lockRegistry(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	rec, err := newRecord(name, image, opts)
	if err != nil {
		return nil, err
	}
	if err := sweep(); err != nil {
		return nil, err
	}
	if err := rec.claimDir(); err != nil {
		return nil, err
	}
	if err := rec.create(); err != nil {
		return nil, errors.Join(err, rec.destroy())
	}
	return &Lab{record: rec, owned: true}, nil
}

// Open attaches to the lab that is running in dir.
func Open(dir string) (*Lab, error) {
	if err := ready(); err != nil {
		return nil, err
	}
	dir, err := canonical(dir)
	if err != nil {
		return nil, err
	}
	rec, err := recordIn(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%w in %s", ErrNotRunning, dir)
	} else if err != nil {
		return nil, err
	}
	if err := rec.running(); err != nil {
		return nil, err
	}
	return &Lab{record: rec}, nil
}

// Remove ends and removes the lab in dir, whether it is running, has crashed or has lost its files.
func Remove(dir string) error {
	if err := Check(); err != nil {
		return err
	}
	dir, err := canonical(dir)
	if err != nil {
		return err
	}
	unlock, err := lockRegistry(context.Background())
	if err != nil {
		return err
	}
	defer unlock()
	return destroyIn(dir)
}

// Close ends the hosts and removes everything that the lab made, apart from the image.
func (l *Lab) Close() error {
	unlock, err := lockRegistry(context.Background())
	if err != nil {
		return err
	}
	defer unlock()
	return l.destroy()
}

// KeyFile is the private key that logs in as root on every host.
func (l *Lab) KeyFile() string { return filepath.Join(l.Dir, keyName) }

// InventoryFile is a place for WriteInventory that is removed with the lab.
func (l *Lab) InventoryFile() string { return filepath.Join(l.Dir, inventoryName) }
