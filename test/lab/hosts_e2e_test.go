//go:build e2e && linux

package lab

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/ssh"
)

func newLab(t *testing.T, opts Options, n int) (*Lab, []*Host) {
	t.Helper()
	l, err := New(t.Context(), opts)
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	hosts, err := l.Boot(t.Context(), n)
	must(t, err)
	return l, hosts
}

func run(t *testing.T, host *Host, script string) string {
	t.Helper()
	output, err := host.Run(t.Context(), script)
	must(t, err)
	return strings.TrimSpace(output)
}

func machineState(t *testing.T) map[string]string {
	t.Helper()
	state := map[string]string{}
	for _, name := range []string{
		"sys/vm/overcommit_memory", "sys/vm/swappiness", "sys/kernel/panic", "sys/kernel/panic_on_oops", "sys/kernel/pid_max",
		"sys/kernel/hostname", "sys/kernel/core_pattern", "sys/kernel/random/boot_id", "sys/fs/protected_regular",
		"sys/net/ipv4/ip_forward", "sys/net/ipv4/ip_default_ttl", "net/route",
	} {
		value, err := os.ReadFile("/proc/" + name)
		must(t, err)
		state[name] = string(value)
	}
	return state
}

func TestHosts(t *testing.T) {
	before := machineState(t)
	l, hosts := newLab(t, Options{Dir: t.TempDir() + "/odd, name: here"}, 2)
	h1, h2 := hosts[0], hosts[1]
	t.Run("are bare and distinct", func(t *testing.T) { testBare(t, h1, h2) })
	t.Run("take the key", func(t *testing.T) { testLogin(t, l, h1) })
	t.Run("run scripts", func(t *testing.T) { testRun(t, h1) })
	t.Run("share a sealed bridge", func(t *testing.T) { testBridge(t, l, h1) })
	t.Run("reboot", func(t *testing.T) { testReboot(t, h1) })
	t.Run("are killed", func(t *testing.T) { testKill(t, l, h1) })
	t.Run("are partitioned", func(t *testing.T) { testPartition(t, l, h1, h2) })
	t.Run("leave the machine alone", func(t *testing.T) {
		run(t, h1, "sysctl -w net.ipv4.ip_default_ttl=33 kernel.panic=7 && hostname other")
		run(t, h1, "test ! -w /proc/sys/vm/swappiness && test ! -w /proc/sysrq-trigger && test ! -w /sys/kernel")
		if held := run(t, h1, "setpriv --dump | grep bounding"); strings.Contains(held, "sys_time") {
			t.Errorf("a host can set the clock: %s", held)
		}
		if diff := cmp.Diff(before, machineState(t)); diff != "" {
			t.Error(diff)
		}
	})
	must(t, l.Close())
	wantGone(t, l)
	if _, err := l.Boot(t.Context(), 1); !errors.Is(err, ErrNotRunning) {
		t.Errorf("Boot after Close: %v", err)
	}
}

func testBare(t *testing.T, h1, h2 *Host) {
	got := run(t, h2, `hostname; systemctl is-system-running --wait; systemctl is-enabled systemd-timesyncd
		cat /etc/resolv.conf; command -v containerd kubelet; test "$(stat -fc %T /var/lib/containerd)" != overlayfs`)
	if diff := cmp.Diff("h2\nrunning\ndisabled\nnameserver 10.77.0.1", got); diff != "" {
		t.Error(diff)
	}
	for _, file := range []string{"machine-id", "ssh/ssh_host_ed25519_key.pub", "ssh/ssh_host_ecdsa_key.pub", "ssh/ssh_host_rsa_key.pub"} {
		if run(t, h1, "cat /etc/"+file) == run(t, h2, "cat /etc/"+file) {
			t.Errorf("the hosts share %s", file)
		}
	}
}

func testLogin(t *testing.T, l *Lab, host *Host) {
	key, err := os.ReadFile(l.KeyFile())
	must(t, err)
	signer, err := ssh.ParsePrivateKey(key)
	must(t, err)
	for kind, algorithm := range map[string]string{"ed25519": ssh.KeyAlgoED25519, "ecdsa": ssh.KeyAlgoECDSA256, "rsa": ssh.KeyAlgoRSASHA256} {
		hostKey, _, _, _, err := ssh.ParseAuthorizedKey([]byte(run(t, host, "cat /etc/ssh/ssh_host_"+kind+"_key.pub")))
		must(t, err)
		conn, err := l.DialContext(t.Context(), "tcp", host.Name+":22")
		must(t, err)
		client, _, _, err := ssh.NewClientConn(conn, host.Name, &ssh.ClientConfig{
			User: "root", Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)},
			HostKeyCallback: ssh.FixedHostKey(hostKey), HostKeyAlgorithms: []string{algorithm},
		})
		must(t, err)
		must(t, client.Close())
	}
}

func testRun(t *testing.T, host *Host) {
	run(t, host, "systemctl stop ssh")
	defer run(t, host, "systemctl start ssh")
	got, err := host.RunInput(t.Context(), "echo noise >&2; tr a-z A-Z", strings.NewReader("text"))
	if must(t, err); got != "TEXT" {
		t.Errorf("got %q", got)
	}
	_, err = host.Run(t.Context(), "echo out; echo err >&2; exit 3")
	wantError(t, err, "exit status 3\nout\nerr")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error)
	go func() { _, err := host.Run(ctx, "sleep 777; true"); done <- err }()
	run(t, host, "until pgrep -x sleep; do :; done")
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled script: %v", err)
	}
	run(t, host, `timeout 60 sh -c 'while pgrep -x sleep; do :; done'`)
}

func testBridge(t *testing.T, l *Lab, host *Host) {
	listener, err := l.Listen("tcp", l.Gateway()+":80")
	must(t, err)
	defer listener.Close()
	run(t, host, "bash -c 'echo hello >/dev/tcp/"+l.Gateway()+"/80'")
	conn, err := listener.Accept()
	must(t, err)
	defer conn.Close()
	if got, _ := io.ReadAll(conn); string(got) != "hello\n" {
		t.Errorf("got %q", got)
	}

	cmd := l.Command(t.Context(), "sh", "-c", "echo $$; cut -f1,2 /proc/net/route | tail -n +2")
	output, err := cmd.Output()
	must(t, err)
	if diff := cmp.Diff(strconv.Itoa(cmd.Process.Pid)+"\nbr0\t00004D0A\n", string(output)); diff != "" {
		t.Errorf("want the program's own PID, and no route but the lab's: %s", diff)
	}
	if _, err := l.DialContext(t.Context(), "tcp", "localhost:1"); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("loopback: %v", err)
	}
	_, err = l.DialContext(t.Context(), "tcp", "h9:22")
	wantError(t, err, `no host "h9"`)
}

func testReboot(t *testing.T, host *Host) {
	const (
		lasting  = "cat /etc/machine-id /etc/ssh/*.pub /sys/class/net/eth0/address /root/kept /var/lib/containerd/kept; hostname -I | cut -d' ' -f1"
		fleeting = "ls /run/lost 2>&1; ip -4 route; iptables -S INPUT; sysctl net.ipv4.ip_forward; pgrep -cx sleep; true"
		bootID   = "cat /proc/sys/kernel/random/boot_id"
	)
	fresh, firstBoot := run(t, host, fleeting), run(t, host, bootID)
	run(t, host, `set -e; echo 1 >/root/kept; echo 2 >/var/lib/containerd/kept; touch /run/lost; systemd-run sleep 600
		ip route add 10.1.0.0/16 dev eth0; iptables -A INPUT -j DROP; sysctl -w net.ipv4.ip_forward=1`)
	kept := run(t, host, lasting)
	must(t, host.Reboot(t.Context()))
	if diff := cmp.Diff(kept, run(t, host, lasting)) + cmp.Diff(fresh, run(t, host, fleeting)); diff != "" {
		t.Error(diff)
	}
	if run(t, host, bootID) == firstBoot {
		t.Error("the boot ID is unchanged")
	}
}

func testKill(t *testing.T, l *Lab, host *Host) {
	must(t, host.Kill())
	must(t, host.Kill())
	_, err := host.Run(t.Context(), "true")
	wantError(t, err, "h1 is not running")
	if dialSSH(t, l, host, 300*time.Millisecond) == nil {
		t.Error("a killed host answers")
	}
	must(t, host.Start(t.Context()))
	first := host.pid1()
	must(t, host.Start(t.Context()))
	if host.pid1() != first {
		t.Error("Start restarted a running host")
	}
}

func testPartition(t *testing.T, l *Lab, cut, peer *Host) {
	must(t, cut.Partition())
	must(t, cut.Reboot(t.Context()))
	// Longer than ARP's three tries, whose failure would be reported to the sender.
	const patience = 4
	connect := func(from *Host, to string, seconds int) error {
		_, err := from.Run(t.Context(), "timeout "+strconv.Itoa(seconds)+" bash -c ': </dev/tcp/"+to+"/22'")
		return err
	}
	results := make(chan error, 3)
	go func() { results <- connect(peer, cut.Address, patience) }()
	go func() { results <- connect(cut, peer.Address, patience) }()
	go func() { results <- connect(cut, l.Gateway(), patience) }()
	wantError(t, dialSSH(t, l, cut, patience*time.Second), "i/o timeout")
	for range cap(results) {
		wantError(t, <-results, "exit status 124")
	}
	must(t, dialSSH(t, l, peer, time.Minute))

	must(t, cut.Heal())
	must(t, dialSSH(t, l, cut, time.Minute))
	must(t, connect(peer, cut.Address, 60))
	if pins := run(t, peer, "ip neigh show nud permanent"); pins != "" {
		t.Errorf("left after healing: %s", pins)
	}
}

func dialSSH(t *testing.T, l *Lab, host *Host, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	conn, err := l.DialContext(ctx, "tcp", net.JoinHostPort(host.Address, "22"))
	if err != nil {
		return err
	}
	return conn.Close()
}
