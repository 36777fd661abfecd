package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// registryDir lists the machine's labs. Its lock covers making and removing them.
const registryDir = "/run/hawser-lab"

func lockRegistry(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(registryDir, 0o700); err != nil {
		return nil, err
	}
	return lock(ctx, filepath.Join(registryDir, "lock"))
}

func lock(ctx context.Context, path string) (unlock func(), err error) {
	file := flock.New(path)
	if _, err := file.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = file.Unlock() }, nil
}

// registered leaves out records that it cannot read, which belong to another version.
func registered() []record {
	paths, _ := filepath.Glob(filepath.Join(registryDir, idPrefix+"*.json"))
	var records []record
	for _, path := range paths {
		if rec, err := readRecord(path); err == nil {
			records = append(records, rec)
		}
	}
	return records
}

// sweep removes every lab that has lost its keeper.
func sweep() error {
	for _, rec := range registered() {
		if rec.Keeper.alive() {
			continue
		}
		if err := rec.destroy(); err != nil {
			return fmt.Errorf("remove the crashed lab in %s: %w", rec.Dir, err)
		}
	}
	return nil
}

// destroyIn looks in both places: restarting the machine empties the registry, and "rm -r" the folder.
func destroyIn(dir string) error {
	for _, rec := range registered() {
		if rec.Dir != dir {
			continue
		}
		if err := rec.destroy(); err != nil {
			return err
		}
	}
	rec, err := recordIn(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return rec.destroy()
}

// claimDir makes sure that the lab will overwrite, and later remove, nothing but its own files.
func (r *record) claimDir() error {
	if old, err := recordIn(r.Dir); err == nil && old.Keeper.alive() {
		return fmt.Errorf("a lab is already running in %s: open it, take it down or use another folder", r.Dir)
	}
	if err := destroyIn(r.Dir); err != nil {
		return err
	}
	for _, name := range ownNames() {
		if path := filepath.Join(r.Dir, name); exists(path) {
			return fmt.Errorf("%s is in the way, and no lab made it: move it or use another folder", path)
		}
	}
	r.MadeDir = !exists(r.Dir)
	return nil
}

// create records each thing before it can outlast a crash.
func (r *record) create() error {
	keeper, err := startKeeper(r.ID, r.Detach)
	if err != nil {
		return err
	}
	defer keeper.abandon()
	r.Keeper = keeper.process
	if r.Cgroups, err = cgroupsOf(r.Keeper.PID); err != nil {
		return err
	}
	for i, group := range r.Cgroups {
		r.Cgroups[i] = group.outsideShelter()
	}
	if err := r.save(); err != nil {
		return err
	}
	for _, group := range r.Cgroups {
		if err := group.makeLab(r.ID); err != nil {
			return fmt.Errorf("make a cgroup in %s: %w", group.Dir, err)
		}
	}
	if err := makeBridge(r.Keeper); err != nil {
		return fmt.Errorf("make the bridge: %w", err)
	}
	if err := os.Mkdir(filepath.Join(r.Dir, hostsName), 0o700); err != nil {
		return err
	}
	if err := writeLoginKey(filepath.Join(r.Dir, keyName)); err != nil {
		return err
	}
	return keeper.proceed()
}

// destroy can be repeated. Namespaces and mounts need no work: they end with their processes.
func (r *record) destroy() error {
	current, err := recordIn(r.Dir)
	ownsDir := err == nil && current.ID == r.ID
	if ownsDir {
		for _, host := range (&Lab{record: *r}).Hosts() {
			if err := host.pid1().kill(); err != nil {
				return err
			}
		}
	}
	for _, group := range r.Cgroups {
		if err := group.removeLab(r.ID); err != nil {
			return err
		}
	}
	if err := r.Keeper.kill(); err != nil {
		return err
	}
	if ownsDir {
		if err := r.removeFiles(); err != nil {
			return err
		}
	}
	return os.RemoveAll(r.registryFile())
}

func (r *record) removeFiles() error {
	for _, name := range ownNames() {
		if err := os.RemoveAll(filepath.Join(r.Dir, name)); err != nil {
			return err
		}
	}
	if r.MadeDir {
		// This fails, as it should, when someone has put files of their own there.
		_ = os.Remove(r.Dir)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// makeOpenDir makes a folder that other users must be able to enter: a mount point, a cgroup or part of the source tree.
func makeOpenDir(path string) error {
	return os.MkdirAll(path, 0o755) //nolint:gosec // Whatever is private inside has its own mode.
}
