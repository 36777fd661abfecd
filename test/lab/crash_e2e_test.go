//go:build e2e && linux

package lab

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

const ownerDirVariable, ownerDetachVariable = "LAB_TEST_OWNER_DIR", "LAB_TEST_OWNER_DETACH"

// crash makes a lab with one host in another process, and kills that process.
// In that other process, which runs the calling test again, it does not return.
func crash(t *testing.T, detach bool) (*Lab, process) {
	t.Helper()
	if dir := os.Getenv(ownerDirVariable); dir != "" {
		newLab(t, Options{Dir: dir, Detach: os.Getenv(ownerDetachVariable) == "true"}, 1)
		fmt.Println("up")
		_, _ = io.Copy(io.Discard, os.Stdin)
		t.SkipNow()
	}
	dir := filepath.Join(t.TempDir(), "lab")
	t.Cleanup(func() { must(t, Remove(dir)) })
	owner := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), ownerDirVariable+"="+dir, ownerDetachVariable+"="+strconv.FormatBool(detach))
	_, err := owner.StdinPipe()
	must(t, err)
	stdout, err := owner.StdoutPipe()
	must(t, err)
	must(t, owner.Start())
	defer func() { _ = owner.Process.Kill(); _ = owner.Wait() }()
	lines := bufio.NewReader(stdout)
	if line, _ := lines.ReadString('\n'); line != "up\n" {
		rest, _ := io.ReadAll(lines)
		t.Fatalf("the owner said: %s%s", line, rest)
	}
	l, err := Open(dir)
	must(t, err)
	host := l.Hosts()[0]
	// The tie to the owner has to survive this.
	run(t, host, "systemctl daemon-reexec")
	return l, host.pid1()
}

func wantGone(t *testing.T, l *Lab) {
	t.Helper()
	paths := []string{l.Dir, l.registryFile()}
	for _, group := range l.Cgroups {
		paths = append(paths, group.child(l.ID).Dir)
	}
	for _, path := range paths {
		if exists(path) {
			t.Errorf("%s is left", path)
		}
	}
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	must(t, err)
	if strings.Contains(string(mounts), hostsName) || l.Keeper.alive() {
		t.Error("a mount or the bridge's namespace is left")
	}
}

func TestNewRemovesOnlyWhatACrashLeft(t *testing.T) {
	crashed, pid1 := crash(t, false)
	must(t, retry(t.Context(), time.Minute, func() error {
		if pid1.alive() || crashed.Keeper.alive() {
			return errors.New("the lab outlives its owner")
		}
		return nil
	}))
	if _, err := Open(crashed.Dir); !errors.Is(err, ErrNotRunning) {
		t.Errorf("Open after a crash: %v", err)
	}

	dir := t.TempDir()
	foreign := filepath.Join(dir, "notes")
	writeFile(t, foreign, "")
	live, hosts := newLab(t, Options{Dir: dir}, 1)
	wantGone(t, crashed)

	_, err := New(t.Context(), Options{Dir: dir})
	wantError(t, err, "already running")
	run(t, hosts[0], "true")
	must(t, live.Close())
	if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) != 1 || left[0] != foreign {
		t.Errorf("left in a folder that the lab did not make: %v", left)
	}
}

func TestDetachedLabOutlivesItsOwner(t *testing.T) {
	l, pid1 := crash(t, true)
	newLab(t, Options{}, 0)
	if !pid1.alive() {
		t.Fatal("the host died")
	}
	more, err := l.Boot(t.Context(), 1)
	must(t, err)
	if got := run(t, more[0], "hostname"); got != "h2" {
		t.Errorf("the second host is %q", got)
	}

	// As after "rm -r out".
	must(t, os.RemoveAll(l.Dir))
	must(t, Remove(l.Dir))
	wantGone(t, l)
	if pid1.alive() {
		t.Error("the host outlives Remove")
	}
}
