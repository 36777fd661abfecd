package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// stopTimeout is generous because the end of a mount namespace can wait for the disk.
const stopTimeout = 2 * time.Minute

// process names one process for good: a PID alone is reused.
type process struct {
	PID     int    `json:"pid"`
	Started string `json:"started"`
	BootID  string `json:"bootID"`
}

// identify fails for a process that has ended, even if nobody has collected it yet.
func identify(pid int) (process, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return process{}, err
	}
	// The fields after the program's name, which may hold anything; see proc_pid_stat(5).
	const state, threads, startTime = 0, 17, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	// The first thread is also a zombie for a moment while another one calls exec.
	if len(fields) <= startTime || fields[state] == "X" || (fields[state] == "Z" && fields[threads] == "1") {
		return process{}, os.ErrProcessDone
	}
	bootID, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return process{PID: pid, Started: fields[startTime], BootID: strings.TrimSpace(string(bootID))}, err
}

func (p process) alive() bool {
	now, err := identify(p.PID)
	return err == nil && now == p
}

func (p process) path(name string) string { return fmt.Sprintf("/proc/%d/%s", p.PID, name) }

// kill returns once the process has ended; for a PID 1, once its whole namespace has.
func (p process) kill() error {
	if !p.alive() {
		return nil
	}
	if err := syscall.Kill(p.PID, syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("kill process %d: %w", p.PID, err)
	}
	return retry(context.Background(), stopTimeout, func() error {
		if p.alive() {
			return fmt.Errorf("process %d survives SIGKILL", p.PID)
		}
		return nil
	})
}

// child is a stage that waits to be told to proceed, and exits if its parent dies first.
// So no process can outlast a crash unless it has been recorded.
type child struct {
	process
	gate io.WriteCloser
}

func startChild(cmd *exec.Cmd) (*child, error) {
	gate, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	cmd.Dir = "/"
	c := &child{gate: gate}
	started := make(chan error)
	go func() {
		// The parent-death signal is sent when the thread that forked ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	if c.process, err = identify(cmd.Process.Pid); err != nil {
		c.abandon()
		return nil, err
	}
	return c, nil
}

func (c *child) proceed() error {
	_, err := c.gate.Write([]byte{'\n'})
	return err
}

// abandon ends a child that has not been told to proceed.
func (c *child) abandon() { _ = c.gate.Close() }

// retry returns the last error if try never succeeds.
func retry(ctx context.Context, timeout time.Duration, try func() error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		err := try()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
