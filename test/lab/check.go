package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// Check says what this machine lacks to run a lab.
func Check() error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("the lab needs Linux namespaces, and this is %s: run it as root in a Linux virtual machine", runtime.GOOS)
	}
	if os.Geteuid() != 0 {
		return errors.New("the lab needs root, to make namespaces and cgroups: run it with sudo")
	}
	var missing []string
	for _, program := range []string{"mmdebstrap", "nsenter", "sleep"} {
		if _, err := exec.LookPath(program); err != nil {
			missing = append(missing, program)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("the lab needs %s on the PATH: run hack/lab-packages", strings.Join(missing, ", "))
	}
	return checkPrivileges()
}

func ready() error {
	if !initCalled {
		return errors.New("call lab.Init first in main or TestMain")
	}
	return Check()
}
