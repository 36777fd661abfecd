package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/moby/sys/mountinfo"
)

func TestMain(m *testing.M) {
	Init()
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

func TestLocateCgroups(t *testing.T) {
	v1 := func(name, options, root string) *mountinfo.Info {
		return &mountinfo.Info{FSType: "cgroup", Mountpoint: cgroupRoot + "/" + name, VFSOptions: options, Root: root}
	}
	for name, tc := range map[string]struct {
		membership string
		mounts     []*mountinfo.Info
		want       []cgroup
	}{
		"v2, with a colon in the path and an unmounted v1 hierarchy": {
			"1:net_cls:/\n0::/user.slice/a:b.scope\n",
			[]*mountinfo.Info{{FSType: "cgroup2", Mountpoint: cgroupRoot, Root: "/"}},
			[]cgroup{{"", cgroupRoot + "/user.slice/a:b.scope"}},
		},
		"v1 with joined controllers": {
			"3:cpuset:/\n2:cpu,cpuacct:/a\n1:name=systemd:/b\n",
			[]*mountinfo.Info{v1("cpu,cpuacct", "rw,cpu,cpuacct", "/"), v1("cpuset", "rw,cpuset", "/"), v1("systemd", "rw,xattr,name=systemd", "/")},
			[]cgroup{{"cpuset", cgroupRoot + "/cpuset"}, {"cpu,cpuacct", cgroupRoot + "/cpu,cpuacct/a"}, {"name=systemd", cgroupRoot + "/systemd/b"}},
		},
		"a container that sees part of each hierarchy": {
			"2:pids:/other\n1:memory:/docker/1/job\n",
			[]*mountinfo.Info{v1("memory", "rw,memory", "/docker/1"), v1("pids", "rw,pids", "/docker/1")},
			[]cgroup{{"memory", cgroupRoot + "/memory/job"}},
		},
	} {
		if diff := cmp.Diff(tc.want, locateCgroups(tc.membership, tc.mounts)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func FuzzLocateCgroupsStaysInsideTheMount(f *testing.F) {
	f.Add("0::/a/b\n")
	f.Add("0::/../../etc\n")
	f.Fuzz(func(t *testing.T, membership string) {
		for _, group := range locateCgroups(membership, []*mountinfo.Info{{FSType: "cgroup2", Mountpoint: cgroupRoot, Root: "/"}}) {
			if !strings.HasPrefix(group.Dir+"/", cgroupRoot+"/") {
				t.Errorf("%q leads to %s", membership, group.Dir)
			}
		}
	})
}

func TestSystemSlice(t *testing.T) {
	for path, want := range map[string]string{
		"":                             "-.slice",
		"/init.scope":                  "-.slice",
		"/system.slice/runner.service": "system.slice",
		"/user.slice/user-1000.slice/user@1000.service/app.slice/terminal.scope": "user-1000.slice",
	} {
		if got := systemSlice(cgroupRoot + path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestAptSources(t *testing.T) {
	const trixie, line = "ID=debian\nVERSION_CODENAME=trixie\n", "deb http://mirror.example/debian "
	for name, tc := range map[string]struct{ release, sources, mirror, want string }{
		"another Debian release": {trixie, line + "trixie main", "", line + "bookworm main"},
		"no codename":            {trixie, line + "stable main", "", ""},
		"not Debian":             {"ID=ubuntu\nID_LIKE=debian\nVERSION_CODENAME=noble\n", line + "noble main", "", ""},
		"a chosen mirror":        {trixie, line + "trixie main", "http://chosen.example", "http://chosen.example"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("DEBIAN_MIRROR", tc.mirror)
			etc := t.TempDir()
			writeFile(t, filepath.Join(etc, "os-release"), tc.release)
			writeFile(t, filepath.Join(etc, "apt/sources.list"), tc.sources)
			args, err := aptSources(etc, t.TempDir())
			must(t, err)
			got := strings.Join(args, " ")
			if content, err := os.ReadFile(got); err == nil {
				got = string(content)
			}
			if got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestPruneImagesLeavesOtherFiles(t *testing.T) {
	cache := t.TempDir()
	old, other := filepath.Join(cache, imagePrefix+"0"), filepath.Join(cache, "notes")
	writeFile(t, filepath.Join(old, "root/file"), "")
	writeFile(t, other, "")
	must(t, pruneImages(cache))
	if exists(old) || !exists(other) {
		t.Errorf("old image exists: %v, other file exists: %v", exists(old), exists(other))
	}
}

func TestWriteInventory(t *testing.T) {
	l := &Lab{record: record{Dir: "/labs/a: b"}}
	path := filepath.Join(t.TempDir(), "hosts.yaml")
	must(t, l.WriteInventory(path, l.host(2)))
	got, err := os.ReadFile(path)
	must(t, err)
	want := `defaults:
    user: root
    port: 22
    identityFile: '/labs/a: b/lab-key'
hosts:
    - name: h2
      address: 10.77.0.12
`
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestClaimDirRefusesForeignFiles(t *testing.T) {
	for _, name := range ownNames() {
		dir := t.TempDir()
		path := filepath.Join(dir, name)
		writeFile(t, path, "{}")
		wantError(t, (&record{Dir: dir}).claimDir(), path)
		if !exists(path) {
			t.Errorf("%s was removed", name)
		}
	}
}

func TestKillSparesAProcessThatReusedThePID(t *testing.T) {
	if !exists("/proc/self/stat") {
		t.Skip("needs Linux")
	}
	cmd := exec.CommandContext(t.Context(), "sleep", "600")
	must(t, cmd.Start())
	defer func() { _ = cmd.Process.Kill(); _ = cmd.Wait() }()
	current, err := identify(cmd.Process.Pid)
	must(t, err)
	earlier := current
	earlier.Started = "0"
	must(t, earlier.kill())
	if !current.alive() {
		t.Fatal("the wrong process was killed")
	}
	must(t, current.kill())
	if current.alive() {
		t.Error("a zombie counts as alive")
	}
}
