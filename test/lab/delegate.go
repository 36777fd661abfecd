package lab

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// shelterName is where a v2 cgroup's own processes wait while it has labs below it,
// since a cgroup cannot both hold processes and hand controllers down.
const shelterName = "hawser.callers"

func (c cgroup) outsideShelter() cgroup {
	if filepath.Base(c.Dir) == shelterName {
		c.Dir = filepath.Dir(c.Dir)
	}
	return c
}

// makeLab makes the cgroup that a lab's hosts go under.
func (c cgroup) makeLab(id string) error {
	group, err := c.makeChild(id)
	if err != nil || !c.needsDelegation() {
		return err
	}
	// The true root is exempt from the rule, and is the only cgroup without a type.
	isRoot := !exists(filepath.Join(c.Dir, "cgroup.type"))
	// A process that forks while it is being moved leaves a child behind, hence the retry.
	err = retry(context.Background(), 5*time.Second, func() error {
		if !isRoot {
			shelter, err := c.makeChild(shelterName)
			if err != nil {
				return err
			}
			if err := c.moveMembers(shelter); err != nil {
				return err
			}
		}
		return c.switchControllers("+")
	})
	if err != nil {
		return err
	}
	return group.switchControllers("+")
}

// needsDelegation is false for v1, and for the v2 hierarchy that hybrid machines mount beside it.
func (c cgroup) needsDelegation() bool {
	return c.Controllers == "" && exists(filepath.Join(cgroupRoot, "cgroup.controllers"))
}

// removeLab undoes makeLab. The last lab to go puts sheltered processes back.
func (c cgroup) removeLab(id string) error {
	if err := c.child(id).remove(); err != nil {
		return err
	}
	shelter := c.child(shelterName)
	entries, _ := os.ReadDir(c.Dir)
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != shelterName {
			return nil
		}
	}
	return retry(context.Background(), 5*time.Second, func() error {
		if !exists(shelter.Dir) {
			return nil
		}
		if err := c.switchControllers("-"); err != nil {
			return err
		}
		if err := shelter.moveMembers(c); err != nil {
			return err
		}
		return os.Remove(shelter.Dir)
	})
}

// switchControllers turns every controller on ("+") or off ("-") for the cgroup's children.
func (c cgroup) switchControllers(sign string) error {
	names, err := c.read("cgroup.controllers")
	if err != nil || len(names) == 0 {
		return err
	}
	return c.write("cgroup.subtree_control", sign+strings.Join(names, " "+sign))
}

func (c cgroup) moveMembers(to cgroup) error {
	members, err := c.read("cgroup.procs")
	if err != nil {
		return err
	}
	for _, pid := range members {
		if err := to.write("cgroup.procs", pid); err != nil && !errors.Is(err, syscall.ESRCH) {
			return err
		}
	}
	return nil
}
