package lab

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/sys/unix"
)

const pseudoFlags = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC

// mounter makes its calls in order, and skips the rest after a failure.
type mounter struct{ err error }

func (m *mounter) do(what string, call func() error) {
	if m.err != nil {
		return
	}
	if err := call(); err != nil {
		m.err = fmt.Errorf("%s: %w", what, err)
	}
}

func (m *mounter) mount(source, target, kind string, flags uintptr, options string) {
	m.do("mount "+target, func() error {
		if !exists(target) {
			if err := makeOpenDir(target); err != nil {
				return err
			}
		}
		return unix.Mount(source, target, kind, flags, options)
	})
}

func (m *mounter) link(to, path string) {
	m.do("link "+path, func() error { return os.Symlink(to, path) })
}

// enterRoot builds the host's file system from its folder, and makes that the root.
func enterRoot(dir string, hierarchies []string) error {
	var m mounter
	m.mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	m.do("enter the host's folder", func() error { return os.Chdir(dir) })
	m.do("mount an overlay in "+dir+" (it needs a file system such as ext4 or XFS, not an overlay or NFS)", mountOverlay)
	// containerd's overlays cannot stack on another.
	m.mount("containerd", "root/var/lib/containerd", "", unix.MS_BIND, "")
	m.do("enter the overlay", func() error { return os.Chdir("root") })
	// Pivoting first keeps the paths below, and any link that a host has put in them, inside the host.
	m.do("pivot the root", func() error { return unix.PivotRoot(".", ".") })
	m.do("detach the machine's root", func() error { return unix.Unmount(".", unix.MNT_DETACH) })
	m.do("enter the root", func() error { return os.Chdir("/") })
	m.mount("tmpfs", "/run", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755")
	m.proc()
	m.mount("sysfs", "/sys", "sysfs", pseudoFlags|unix.MS_RDONLY, "")
	m.cgroups(hierarchies)
	m.dev()
	// kubelet and containerd rely on propagation, which systemd does not set up in a container.
	m.mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "")
	return m.err
}

// mountOverlay uses relative paths, because the options cannot quote every folder name.
func mountOverlay() error {
	// A volatile overlay marks its work folder as unfit for another mount.
	if err := errors.Join(os.RemoveAll("work"), os.Mkdir("work", 0o700)); err != nil {
		return err
	}
	// Volatile skips syncs. A killed host loses nothing by that: the machine's page cache outlives it.
	const options = "lowerdir=lower,upperdir=upper,workdir=work"
	err := unix.Mount("overlay", "root", "overlay", 0, options+",volatile")
	if errors.Is(err, unix.EINVAL) {
		return unix.Mount("overlay", "root", "overlay", 0, options)
	}
	return err
}

// proc leaves only net.* writable, as the only settings that a host does not share with the machine.
func (m *mounter) proc() {
	m.mount("proc", "/proc", "proc", pseudoFlags, "")
	m.mount("/proc/sys/net", "/proc/sys/net", "", unix.MS_BIND, "")
	for _, name := range []string{"sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi"} {
		if path := "/proc/" + name; exists(path) {
			m.mount(path, path, "", unix.MS_BIND|unix.MS_REC, "")
			m.mount("", path, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY|pseudoFlags, "")
		}
	}
	// kubelet sets the first six unless they already have these values, and refuses to run with swap.
	for name, value := range map[string]string{
		"sys/vm/overcommit_memory":      "1",
		"sys/vm/panic_on_oom":           "0",
		"sys/kernel/panic":              "10",
		"sys/kernel/panic_on_oops":      "1",
		"sys/kernel/keys/root_maxkeys":  "1000000",
		"sys/kernel/keys/root_maxbytes": "25000000",
		"swaps":                         "Filename\tType\tSize\tUsed\tPriority",
		"sys/kernel/random/boot_id":     uuid.NewString(),
	} {
		if path := "/proc/" + name; exists(path) {
			file := diskEntry{path: "/run/.lab-" + filepath.Base(name), mode: 0o644, content: value + "\n"}
			m.do("write "+file.path, func() error { return file.write(file.path) })
			m.mount(file.path, path, "", unix.MS_BIND, "")
		}
	}
}

// cgroups mounts the machine's hierarchies, each showing only the host's part.
// On a hybrid machine, systemd mounts the v2 hierarchy itself.
func (m *mounter) cgroups(hierarchies []string) {
	if len(hierarchies) == 1 && hierarchies[0] == "" {
		m.mount("cgroup2", cgroupRoot, "cgroup2", pseudoFlags, "")
		return
	}
	m.mount("tmpfs", cgroupRoot, "tmpfs", pseudoFlags, "mode=755")
	for _, controllers := range hierarchies {
		if name, named := strings.CutPrefix(controllers, "name="); named {
			m.mount("cgroup", filepath.Join(cgroupRoot, name), "cgroup", pseudoFlags, "none,"+controllers)
		} else if controllers != "" {
			m.mount("cgroup", filepath.Join(cgroupRoot, controllers), "cgroup", pseudoFlags, controllers)
		}
		if strings.Contains(controllers, ",") {
			for name := range strings.SplitSeq(controllers, ",") {
				m.link(controllers, filepath.Join(cgroupRoot, name))
			}
		}
	}
}

// dev holds none of the machine's disks or terminals.
func (m *mounter) dev() {
	m.mount("tmpfs", "/dev", "tmpfs", unix.MS_NOSUID, "mode=755")
	for name, number := range map[string]uint64{
		"null": unix.Mkdev(1, 3), "zero": unix.Mkdev(1, 5), "full": unix.Mkdev(1, 7),
		"random": unix.Mkdev(1, 8), "urandom": unix.Mkdev(1, 9), "tty": unix.Mkdev(5, 0),
	} {
		path := "/dev/" + name
		m.do("make "+path, func() error {
			return errors.Join(unix.Mknod(path, unix.S_IFCHR, int(number)), unix.Chmod(path, 0o666)) //nolint:gosec // Small constants.
		})
	}
	m.mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666,mode=620,gid=5")
	m.link("pts/ptmx", "/dev/ptmx")
	m.link("null", "/dev/console")
	// kubelet does not start without it.
	m.link("null", "/dev/kmsg")
}
