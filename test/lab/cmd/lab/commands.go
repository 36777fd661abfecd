package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/hawser-sh/cluster-api-provider-hawser/test/lab"
)

func (call invocation) execute(ctx context.Context, stdout, stderr io.Writer) error {
	switch call.command {
	case "check":
		return lab.Check()
	case "up":
		return call.up(ctx, stdout, stderr)
	case "down":
		return lab.Remove(call.dir)
	}
	l, err := lab.Open(call.dir)
	if err != nil {
		return err
	}
	if call.command == "run" {
		return become(l.Command(ctx, call.args[0], call.args[1:]...))
	}
	host, err := findHost(l, call.args[0])
	if err != nil {
		return err
	}
	return call.onHost(ctx, host)
}

func (call invocation) onHost(ctx context.Context, host *lab.Host) error {
	switch call.command {
	case "reboot":
		return host.Reboot(ctx)
	case "kill":
		return host.Kill()
	case "start":
		return host.Start(ctx)
	case "partition":
		return host.Partition()
	case "heal":
		return host.Heal()
	default:
		cmd := host.Command(ctx, call.args[1], call.args[2:]...)
		cmd.Env = append(cmd.Env, "TERM="+os.Getenv("TERM"))
		return become(cmd)
	}
}

func (call invocation) up(ctx context.Context, stdout, stderr io.Writer) error {
	count, err := strconv.Atoi(call.args[0])
	if err != nil || count < 1 {
		return usageError(fmt.Sprintf("the number of hosts must be 1 or more, not %q", call.args[0]))
	}
	l, err := lab.Open(call.dir)
	if errors.Is(err, lab.ErrNotRunning) {
		_, _ = fmt.Fprintln(stderr, "Making a lab. The first time, its image takes a minute to build.")
		l, err = lab.New(ctx, lab.Options{Dir: call.dir, Detach: true})
	}
	if err != nil {
		return err
	}
	if _, err := l.Boot(ctx, max(0, count-len(l.Hosts()))); err != nil {
		return err
	}
	for _, host := range l.Hosts() {
		if err := host.Start(ctx); err != nil {
			return err
		}
		_, _ = fmt.Fprintln(stderr, host.Name, "is up at", host.Address)
	}
	if err := l.WriteInventory(l.InventoryFile()); err != nil {
		return err
	}
	_, err = fmt.Fprintln(stdout, l.InventoryFile())
	return err
}

func findHost(l *lab.Lab, name string) (*lab.Host, error) {
	var names []string
	for _, host := range l.Hosts() {
		if host.Name == name {
			return host, nil
		}
		names = append(names, host.Name)
	}
	return nil, usageError(fmt.Sprintf("no host %q among [%s]", name, strings.Join(names, " ")))
}

// become replaces this process, so that the terminal, signals and exit status need no forwarding.
func become(cmd *exec.Cmd) error {
	if cmd.Err != nil {
		return cmd.Err
	}
	return syscall.Exec(cmd.Path, cmd.Args, cmd.Environ())
}
