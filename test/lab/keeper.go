package lab

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// keeperReady is all that a keeper prints, once it is in its final cgroup.
const keeperReady = "ready\n"

// startKeeper starts the process whose network namespace holds the bridge.
func startKeeper(id string, detach bool) (*child, error) {
	argv, err := scopeCommand(id)
	if err != nil {
		return nil, err
	}
	argv = append(argv, self(), stageKeeper)
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = input, input
	cmd.SysProcAttr = keeperAttributes(detach)
	keeper, err := startChild(cmd)
	_ = input.Close()
	if err != nil {
		return nil, fmt.Errorf("make a network namespace: %w", err)
	}
	said, err := io.ReadAll(output)
	if err != nil || !strings.HasSuffix(string(said), keeperReady) {
		keeper.abandon()
		return nil, fmt.Errorf("%s did not start the lab: %s", argv[0], strings.TrimSpace(string(said)))
	}
	return keeper, nil
}

// scopeCommand is the prefix that gets the lab a cgroup of its own, where systemd owns a cgroup v2 tree.
// Only systemd can hand down controllers that the caller's unit lacks, such as cpuset, which kubelet needs.
func scopeCommand(id string) ([]string, error) {
	groups, err := cgroupsOf(os.Getpid())
	if err != nil || !onlyV2(groups) || !exists("/run/systemd/system") {
		return nil, err
	}
	return []string{
		"systemd-run", "--quiet", "--scope", "--collect", "--property=Delegate=yes",
		"--unit=" + id, "--slice=" + systemSlice(groups[0].Dir), "--",
	}, nil
}

// systemSlice is the innermost slice of the system manager above a cgroup.
func systemSlice(dir string) string {
	slice := "-.slice"
	for part := range strings.SplitSeq(strings.TrimPrefix(dir, cgroupRoot+"/"), "/") {
		if !strings.HasSuffix(part, ".slice") {
			break
		}
		slice = part
	}
	return slice
}
