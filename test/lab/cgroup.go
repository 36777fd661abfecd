package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/moby/sys/mountinfo"
)

const cgroupRoot = "/sys/fs/cgroup"

// cgroup is a folder in one hierarchy.
type cgroup struct {
	// Controllers is as in /proc/self/cgroup: "cpu,cpuacct", "name=systemd", or empty for v2.
	Controllers string `json:"controllers"`
	Dir         string `json:"dir"`
}

func onlyV2(groups []cgroup) bool { return len(groups) == 1 && groups[0].Controllers == "" }

// cgroupsOf finds a process in every mounted hierarchy.
func cgroupsOf(pid int) ([]cgroup, error) {
	membership, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	if err != nil {
		return nil, err
	}
	mounts, err := mountinfo.GetMounts(mountinfo.PrefixFilter(cgroupRoot))
	if err != nil {
		return nil, err
	}
	groups := locateCgroups(string(membership), mounts)
	if len(groups) == 0 {
		return nil, errors.New("the lab needs cgroups, and none are mounted at " + cgroupRoot)
	}
	return groups, nil
}

func locateCgroups(membership string, mounts []*mountinfo.Info) []cgroup {
	var groups []cgroup
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if len(fields) != 3 {
			continue
		}
		for _, mount := range slices.Backward(mounts) {
			// In a container, the mount may show only part of the hierarchy.
			below, err := filepath.Rel(mount.Root, fields[2])
			if err == nil && filepath.IsLocal(below) && mountsHierarchy(mount, fields[1]) {
				groups = append(groups, cgroup{Controllers: fields[1], Dir: filepath.Join(mount.Mountpoint, below)})
				break
			}
		}
	}
	return groups
}

func mountsHierarchy(mount *mountinfo.Info, controllers string) bool {
	if controllers == "" {
		return mount.FSType == "cgroup2"
	}
	first, _, _ := strings.Cut(controllers, ",")
	return mount.FSType == "cgroup" && slices.Contains(strings.Split(mount.VFSOptions, ","), first)
}

func (c cgroup) child(name string) cgroup {
	return cgroup{Controllers: c.Controllers, Dir: filepath.Join(c.Dir, name)}
}

func (c cgroup) read(file string) ([]string, error) {
	data, err := os.ReadFile(filepath.Join(c.Dir, file))
	return strings.Fields(string(data)), err
}

func (c cgroup) write(file, value string) error {
	return os.WriteFile(filepath.Join(c.Dir, file), []byte(value), 0o600)
}

func (c cgroup) add(pid int) error { return c.write("cgroup.procs", strconv.Itoa(pid)) }

func (c cgroup) makeChild(name string) (cgroup, error) {
	child := c.child(name)
	if err := makeOpenDir(child.Dir); err != nil {
		return child, err
	}
	if !slices.Contains(strings.Split(c.Controllers, ","), "cpuset") {
		return child, nil
	}
	// A v1 cpuset starts empty, and takes no process until it is filled.
	for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
		value, err := c.read(file)
		if err != nil {
			return child, err
		}
		if err := child.write(file, strings.Join(value, "")); err != nil {
			return child, err
		}
	}
	return child, nil
}

// remove kills whatever is in the cgroup or below it, and deletes them all.
func (c cgroup) remove() error {
	return retry(context.Background(), stopTimeout, func() error {
		var dirs []string
		// A cgroup that cannot be read has just gone; if not, deleting it fails below.
		_ = filepath.WalkDir(c.Dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return nil
		})
		var busy error
		for _, dir := range slices.Backward(dirs) {
			cgroup{Dir: dir}.killMembers()
			if err := os.Remove(dir); !errors.Is(err, os.ErrNotExist) && busy == nil {
				busy = err
			}
		}
		return busy
	})
}

func (c cgroup) killMembers() {
	members, _ := c.read("cgroup.procs")
	for _, member := range members {
		// A process in a PID namespace out of our sight is listed as 0, which to kill means our own group.
		if pid, err := strconv.Atoi(member); err == nil && pid > 0 {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}
