package lab

import (
	"fmt"
	"os"
	"strings"
)

// A stage is this program, started again to prepare a process and then become another program.
const (
	stagePrefix = "hawser-lab-stage:"
	stageKeeper = stagePrefix + "keeper"
	stageBoot   = stagePrefix + "boot"
	stageEnter  = stagePrefix + "enter"

	// stageFailed is the status that env and chroot also use for a failure of their own.
	stageFailed = 125
)

var initCalled bool

// Init must be called first in main or TestMain. The lab starts the program again to set up
// namespaces, and in such a process Init does not return.
func Init() {
	initCalled = true
	if len(os.Args) < 2 || !strings.HasPrefix(os.Args[1], stagePrefix) {
		return
	}
	fmt.Fprintln(os.Stderr, "lab:", runStage(os.Args[1], os.Args[2:]))
	os.Exit(stageFailed)
}

// self names this program even when its file has been replaced or removed.
func self() string { return fmt.Sprintf("/proc/%d/exe", os.Getpid()) }
