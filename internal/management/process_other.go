//go:build !linux

package management

import "syscall"

// childAttributes is never called: Run refuses to start a plane here.
func childAttributes() *syscall.SysProcAttr { return nil }
