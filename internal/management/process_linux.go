package management

import "syscall"

// childAttributes keeps the terminal's Ctrl-C from a child, and kills it when its parent dies.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
