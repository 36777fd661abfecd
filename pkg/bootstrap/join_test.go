package bootstrap

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

func (s *sandbox) join(join Join) []Step {
	s.t.Helper()
	s.program("kubeadm", `test -s "$3" && echo join >>log`)
	join.KubeadmConfig = testJoin
	data, err := RenderJoin(join)
	must(s.t, err)
	return s.compile(string(data)).Steps
}

func TestJoinRunsHooksInOrder(t *testing.T) {
	s := newSandbox(t)
	s.mustRun(s.join(Join{
		KubeletConfig: []byte("maxPods: 200"),
		Before: []Hook{
			{Name: "it's $first", Run: `cat "$HAWSER_PROGRESS" >>log; echo '{{ x }}' >>log`},
			{Name: "flaky", Run: "echo try >>log; test -e tried || { touch tried; exit 1; }", Retries: 3},
			{Name: "optional", Run: "false\necho unreachable >>log", IgnoreError: true},
		},
		After: []Hook{{Name: "last", Run: "test ! -e ." + sentinelPath + "; echo after >>log"}},
	})...)
	equal(t, readFile(t, s.path("log")), "it's $first\n{{ x }}\ntry\ntry\njoin\nafter\n")
	equal(t, readFile(t, s.root+sentinelPath), "success\n")
	equal(t, readFile(t, s.root+PatchesDir+"/kubeletconfiguration+merge.json"), `{"maxPods":200}`+"\n")
	wantAbsent(t, s.root+hooksDir)
}

func TestFailedHookEndsTheJoin(t *testing.T) {
	s := newSandbox(t)
	s.mustFail(`hook "gate" failed: exit status 124 (attempt 1 of 1)`,
		s.join(Join{Before: []Hook{{Name: "gate", Run: "printf partial; exit 124"}}})...)
	equal(t, s.progress(), "gate")
	wantAbsent(t, s.path("log"))

	s.mustFail(`hook "slow" failed: timed out after 1s`,
		s.join(Join{After: []Hook{{Name: "slow", Run: "sleep 600", Timeout: time.Millisecond}}})...)
	equal(t, readFile(t, s.path("log")), "join\n")
	wantAbsent(t, s.root+sentinelPath)
}

func TestFailedJoinSkipsLaterHooks(t *testing.T) {
	s := newSandbox(t)
	steps := s.join(Join{After: []Hook{{Name: "after", Run: "touch log"}}})
	s.program("kubeadm", "echo refused; exit 1")
	s.mustFail("refused", steps...)
	equal(t, s.progress(), "kubeadm join")
	wantAbsent(t, s.path("log"))
}

func TestJoinLeavesTimeForHooks(t *testing.T) {
	hooks := []Hook{{Name: "long", Run: ":", Timeout: time.Hour, Retries: 2}, {Name: "default", Run: ":"}}
	steps := newSandbox(t).join(Join{Before: hooks, After: hooks})
	if need := commandsTimeout + 2*(3*time.Hour+defaultHookTimeout); steps[1].Timeout <= need {
		t.Fatalf("runcmd has %s, and needs over %s", steps[1].Timeout, need)
	}
}

func TestJoinKeepsAnyFile(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	s := newSandbox(t)
	var files []File
	for i := range 16 {
		files = append(files, File{Path: s.path(fmt.Sprint(i, awkwardText(r, false))), Content: randomBytes(r)})
	}
	s.mustRun(s.join(Join{Files: files})...)
	for _, f := range files {
		equal(t, readFile(t, f.Path), string(f.Content))
	}
}

func TestRenderJoinRefuses(t *testing.T) {
	for want, join := range map[string]Join{
		"not a valid path":        {Files: []File{{Path: "relative"}}},
		"cannot express":          {Files: []File{{Path: "/a", From: "/b"}}},
		"over 1 MiB":              {Files: []File{{Path: "/a", Content: make([]byte, maxDataBytes)}}},
		"not a JSON or YAML":      {KubeletConfig: []byte("[]")},
		"not a valid name":        {Before: []Hook{{Name: "a\nb", Run: ":"}}},
		`hook "a" is empty`:       {After: []Hook{{Name: "a"}}},
		`hook "a" has -1 retries`: {After: []Hook{{Name: "a", Run: ":", Retries: -1}}},
		"has the timeout":         {After: []Hook{{Name: "a", Run: ":", Timeout: -1}}},
	} {
		join.KubeadmConfig = testJoin
		_, err := RenderJoin(join)
		wantRefusal(t, err, want)
	}
}
