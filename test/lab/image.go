package lab

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const (
	suite    = "bookworm"
	packages = "systemd,systemd-sysv,systemd-timesyncd,dbus,openssh-server,sudo,iproute2,procps,iptables,fdisk,e2fsprogs"

	// finishImage removes what hosts must not share, and units that need hardware or would act on the machine's.
	finishImage = `set -eu
cd "$1"
rm -f etc/ssh/ssh_host_* etc/machine-id var/lib/dbus/machine-id etc/resolv.conf
rm -f etc/apt/sources.list etc/apt/sources.list.d/*
cd etc/systemd/system
rm -f sysinit.target.wants/systemd-timesyncd.service dbus-org.freedesktop.timesync1.service
for unit in apt-daily.timer apt-daily-upgrade.timer e2scrub_all.timer e2scrub_reap.service fstrim.timer \
  getty.target console-getty.service systemd-modules-load.service systemd-journald-audit.socket \
  sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount; do
  ln -sf /dev/null "$unit"
done`

	// The underscore keeps "go test ./..." out of a folder that only root can read.
	imagePrefix = "_image-"
)

// ensureImage returns the hosts' root tree, which no other process removes until release is called.
func ensureImage(ctx context.Context, cache string) (root string, release func(), err error) {
	if cache == "" {
		cache = filepath.Join(moduleRoot(), "out", "lab-image")
	}
	if cache, err = canonical(cache); err != nil {
		return "", nil, err
	}
	if err := makeOpenDir(cache); err != nil {
		return "", nil, err
	}
	if release, err = lock(ctx, filepath.Join(cache, "lock")); err != nil {
		return "", nil, err
	}
	recipe := sha256.Sum256([]byte(strings.Join([]string{suite, runtime.GOARCH, packages, finishImage}, "\n")))
	dir := filepath.Join(cache, fmt.Sprintf("%s%x", imagePrefix, recipe[:6]))
	if !exists(dir) {
		if err = pruneImages(cache); err == nil {
			err = buildImage(ctx, dir)
		}
	}
	if err != nil {
		release()
		return "", nil, err
	}
	return filepath.Join(dir, "root"), release, nil
}

// pruneImages removes unfinished builds, and images that no lab uses.
func pruneImages(cache string) error {
	entries, err := os.ReadDir(cache)
	if err != nil {
		return err
	}
	labs := registered()
	for _, entry := range entries {
		dir := filepath.Join(cache, entry.Name())
		inUse := slices.ContainsFunc(labs, func(rec record) bool { return filepath.Dir(rec.Image) == dir })
		if strings.HasPrefix(entry.Name(), imagePrefix) && !inUse {
			if err := os.RemoveAll(dir); err != nil {
				return err
			}
		}
	}
	return nil
}

func buildImage(ctx context.Context, dir string) error {
	work := dir + ".partial"
	// Only root may reach the tree, which has set-uid programs in it.
	if err := os.Mkdir(work, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(work)
	mirrors, err := aptSources("/etc", work)
	if err != nil {
		return err
	}
	args := []string{
		"--mode=root", "--variant=minbase", "--include=" + packages, "--customize-hook=" + finishImage,
		`--aptopt=APT::Sandbox::User "root"`, "--", suite, filepath.Join(work, "root"),
	}
	cmd := exec.CommandContext(ctx, "mmdebstrap", append(args, mirrors...)...)
	cmd.SysProcAttr = builderAttributes()
	// The parent-death signal is sent when the thread that forked ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if output, err := cmd.CombinedOutput(); ctx.Err() != nil {
		return fmt.Errorf("build the hosts' image: %w", context.Cause(ctx))
	} else if err != nil {
		return fmt.Errorf("build the hosts' image (DEBIAN_MIRROR chooses a mirror): mmdebstrap: %w\n%s", err, lastLines(string(output), 15))
	}
	return os.Rename(work, dir)
}

// aptSources gives mmdebstrap its mirror arguments, writing files into work. None means its default.
func aptSources(etc, work string) ([]string, error) {
	if mirror := os.Getenv("DEBIAN_MIRROR"); mirror != "" {
		return []string{mirror}, nil
	}
	codename := debianCodename(etc)
	for _, name := range []string{"sources.list.d/debian.sources", "sources.list"} {
		sources, err := os.ReadFile(filepath.Join(etc, "apt", name))
		if err != nil || codename == "" || !strings.Contains(string(sources), codename) {
			continue
		}
		// A machine with another release of Debian still knows the best mirror.
		path := filepath.Join(work, filepath.Base(name))
		return []string{path}, os.WriteFile(path, []byte(strings.ReplaceAll(string(sources), codename, suite)), 0o600)
	}
	return nil, nil
}

// debianCodename is empty on other distributions.
func debianCodename(etc string) string {
	release, _ := os.ReadFile(filepath.Join(etc, "os-release"))
	values := map[string]string{}
	for line := range strings.Lines(string(release)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[key] = strings.Trim(value, `"'`)
	}
	if values["ID"] != "debian" {
		return ""
	}
	return values["VERSION_CODENAME"]
}

// moduleRoot lets tests, which run in their package's folder, share one image.
func moduleRoot() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, "go.mod")) {
			return dir
		}
	}
	return "."
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
