package lab

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

func keeperAttributes(detach bool) *syscall.SysProcAttr {
	return isolated(unix.CLONE_NEWNET, detach)
}

// hostAttributes leaves out the cgroup namespace, which must wait until the process is in its cgroups.
func hostAttributes(detach bool) *syscall.SysProcAttr {
	return isolated(unix.CLONE_NEWNET|unix.CLONE_NEWNS|unix.CLONE_NEWPID|unix.CLONE_NEWUTS|unix.CLONE_NEWIPC, detach)
}

// builderAttributes makes an interrupted image build take its processes and mounts with it.
func builderAttributes() *syscall.SysProcAttr {
	attributes := isolated(unix.CLONE_NEWPID, false)
	attributes.Unshareflags = unix.CLONE_NEWNS
	return attributes
}

func isolated(namespaces uintptr, detach bool) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Cloneflags: namespaces, Setsid: true}
	if !detach {
		attributes.Pdeathsig = unix.SIGKILL
	}
	return attributes
}

// The main thread carries the parent-death signal, so that is the one that must call exec.
// Only a lock taken during initialisation is sure to get it.
func init() {
	if len(os.Args) > 1 && (os.Args[1] == stageKeeper || os.Args[1] == stageBoot || os.Args[1] == stageEnter) {
		runtime.LockOSThread()
	}
}

// runStage returns only on failure.
func runStage(stage string, args []string) error {
	// A detached lab must not hold its caller's pipes and locks. Kernels before 5.11 lack this call.
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	switch {
	case stage == stageKeeper:
		return keep()
	case stage == stageBoot && len(args) >= 2:
		return boot(args[0], args[1:])
	case stage == stageEnter && len(args) >= 3:
		return enter(args[0], args[1], args[2:])
	default:
		return fmt.Errorf("unknown stage %q", stage)
	}
}

func keep() error {
	sleep, err := exec.LookPath("sleep")
	if err != nil {
		return err
	}
	if _, err := os.Stdout.WriteString(keeperReady); err != nil {
		return err
	}
	if err := errors.Join(toNull(unix.Stdout, unix.Stderr), awaitParent()); err != nil {
		return err
	}
	return syscall.Exec(sleep, []string{"sleep", "infinity"}, nil)
}

func boot(dir string, hierarchies []string) error {
	if os.Getpid() != 1 {
		return errors.New("a host boots only in namespaces of its own")
	}
	if err := awaitParent(); err != nil {
		return err
	}
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return fmt.Errorf("make a cgroup namespace: %w", err)
	}
	unix.Umask(0o022)
	if err := enterRoot(dir, hierarchies); err != nil {
		return err
	}
	if err := dropCapabilities(); err != nil {
		return err
	}
	return syscall.Exec("/lib/systemd/systemd", []string{"/sbin/init"}, []string{"container=hawser-lab"})
}

// enter gives a command the host's cgroups and limits, which nsenter alone would not.
func enter(nsenter, target string, argv []string) error {
	pid, err := strconv.Atoi(target)
	if err != nil {
		return err
	}
	groups, err := cgroupsOf(pid)
	if err != nil {
		return err
	}
	for _, group := range groups {
		if err := group.add(os.Getpid()); err != nil {
			return err
		}
	}
	if err := dropCapabilities(); err != nil {
		return err
	}
	unix.Umask(0o022)
	flags := []string{"nsenter", "--target", target, "--mount", "--uts", "--ipc", "--net", "--pid", "--cgroup", "--"}
	return syscall.Exec(nsenter, append(flags, argv...), os.Environ())
}

func awaitParent() error {
	if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
		return fmt.Errorf("the process that started this one gave up: %w", err)
	}
	return toNull(unix.Stdin)
}

func toNull(descriptors ...int) error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	for _, descriptor := range descriptors {
		if err := unix.Dup3(int(null.Fd()), descriptor, 0); err != nil {
			return err
		}
	}
	return nil
}

// dropCapabilities gives up the powers over what no namespace divides: the clock, modules, hardware and the kernel's log.
func dropCapabilities() error {
	for _, capability := range []uintptr{
		unix.CAP_SYS_TIME, unix.CAP_WAKE_ALARM, unix.CAP_SYS_MODULE, unix.CAP_SYS_BOOT,
		unix.CAP_SYS_RAWIO, unix.CAP_SYSLOG, unix.CAP_MAC_ADMIN, unix.CAP_MAC_OVERRIDE,
	} {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); err != nil {
			return fmt.Errorf("drop capability %d: %w", capability, err)
		}
	}
	return nil
}

func checkPrivileges() error {
	var sets [2]unix.CapUserData
	if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]); err != nil {
		return fmt.Errorf("read capabilities: %w", err)
	}
	const needed = 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_NET_ADMIN | 1<<unix.CAP_MKNOD
	if sets[0].Effective&needed != needed {
		return errors.New("the lab needs CAP_SYS_ADMIN, CAP_NET_ADMIN and CAP_MKNOD: run it outside a container, or in a privileged one")
	}
	return nil
}
