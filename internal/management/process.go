package management

import (
	"cmp"
	"errors"
	"os/exec"
	"runtime"

	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
)

var errStopped = errors.New("it stopped")

// spawn runs a program until the plane stops or this process ends, however it ends.
func (p *plane) spawn(name, program string, arguments ...string) error {
	command := exec.Command(program, arguments...)
	command.Args[0] = name
	command.Env = []string{} // No proxy setting may come between parts that talk over loopback.
	command.Stdout = p.logFile(name)
	command.Stderr = command.Stdout
	command.SysProcAttr = childAttributes()

	started, ended := make(chan error), make(chan struct{})
	go func() {
		defer close(ended)
		// The kernel ties a child's life to the thread that started it, not to the process.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := command.Start()
		started <- err
		if err == nil {
			err = cmp.Or(command.Wait(), errStopped)
			p.fail(problem.New(ReasonFailed, "See "+p.logPath(name)+".", "%s failed: %v", name, err))
		}
	}()
	if err := <-started; err != nil {
		return problem.New(ReasonFailed, "Use a state folder on a file system that is not mounted noexec.", "cannot start %s: %v", name, err)
	}
	// Neither program has anything to save, and a graceful end takes seconds.
	p.onStop(func() {
		_ = command.Process.Kill()
		<-ended
	})
	return nil
}
