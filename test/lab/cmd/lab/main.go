// Command lab runs a detached lab from the shell. See docs/lab.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/hawser-sh/cluster-api-provider-hawser/test/lab"
)

const usage = `Usage: lab [--dir DIR] COMMAND

  up N              have N hosts running, and print the path of their inventory
  run CMD...        run a program of this machine on the bridge
  exec HOST CMD...  run a program on a host, as root
  reboot HOST       cut a host's power and start it again
  kill HOST         cut its power
  start HOST        start it again
  partition HOST    drop its packets
  heal HOST         stop dropping them
  down              remove the lab; the image stays
  check             say what this machine lacks

  --dir DIR         the lab's folder (default out/lab)
`

type usageError string

func (e usageError) Error() string { return string(e) + `; see "lab --help"` }

type invocation struct {
	dir     string
	command string
	args    []string
}

func main() {
	lab.Init()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	call, err := parse(os.Args[1:])
	if err == nil {
		err = call.execute(ctx, os.Stdout, os.Stderr)
	}
	stop()
	if errors.Is(err, flag.ErrHelp) {
		_, err = os.Stdout.WriteString(usage)
	}
	if err == nil {
		return
	}
	if errors.Is(err, lab.ErrNotRunning) {
		err = fmt.Errorf(`%w: start one with "lab up 3"`, err)
	}
	fmt.Fprintln(os.Stderr, "lab:", err)
	if _, bad := errors.AsType[usageError](err); bad {
		os.Exit(2)
	}
	os.Exit(1)
}

// parse takes flags anywhere before the program that run or exec is given.
func parse(args []string) (invocation, error) {
	var call invocation
	flags := flag.NewFlagSet("lab", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&call.dir, "dir", "out/lab", "")
	var words []string
	for {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return call, err
		} else if err != nil {
			return call, usageError(err.Error())
		}
		args = flags.Args()
		atProgram := (len(words) == 1 && words[0] == "run") || (len(words) == 2 && words[0] == "exec")
		if len(args) == 0 || atProgram {
			words = append(words, args...)
			break
		}
		words, args = append(words, args[0]), args[1:]
	}
	if len(words) == 0 {
		return call, usageError("no command given")
	}
	call.command, call.args = words[0], words[1:]
	return call, call.validate()
}

func (call invocation) validate() error {
	var takes string
	var fits bool
	switch count := len(call.args); call.command {
	case "up":
		takes, fits = "the number of hosts", count == 1
	case "run":
		takes, fits = "a program", count >= 1
	case "exec":
		takes, fits = "a host and a program", count >= 2
	case "reboot", "kill", "start", "partition", "heal":
		takes, fits = "one host", count == 1
	case "down", "check":
		takes, fits = "no arguments", count == 0
	case "help":
		return flag.ErrHelp
	default:
		return usageError(fmt.Sprintf("unknown command %q", call.command))
	}
	if !fits {
		return usageError(call.command + " takes " + takes)
	}
	if call.dir == "" {
		return usageError("--dir is empty")
	}
	return nil
}
