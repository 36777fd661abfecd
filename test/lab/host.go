package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"
)

const maxHosts = 200

// Host is one machine of a lab. All its state is on disk, so any process can act on it.
type Host struct {
	Name    string
	Address string

	lab *Lab
	// at is the last byte of the address.
	at station
}

func (l *Lab) host(number int) *Host {
	at := station(firstHostStation + number - 1)
	return &Host{Name: "h" + strconv.Itoa(number), Address: at.ip().String(), lab: l, at: at}
}

// Hosts lists the hosts in order, killed ones included.
func (l *Lab) Hosts() []*Host {
	var hosts []*Host
	for number := 1; number <= maxHosts; number++ {
		if host := l.host(number); exists(host.path("lower")) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// Boot adds n hosts and returns once sshd answers on each. If one fails, none is added.
func (l *Lab) Boot(ctx context.Context, n int) ([]*Host, error) {
	if err := l.running(); err != nil {
		return nil, err
	}
	hosts, err := l.addHosts(ctx, n)
	if err == nil {
		group, ctx := errgroup.WithContext(ctx)
		for _, host := range hosts {
			group.Go(func() error { return host.Start(ctx) })
		}
		err = group.Wait()
	}
	if err == nil {
		return hosts, nil
	}
	for _, host := range hosts {
		err = errors.Join(err, host.Kill(), os.RemoveAll(host.path("")))
	}
	return nil, err
}

// addHosts makes disks under the lowest free names. On failure it returns what it has begun.
func (l *Lab) addHosts(ctx context.Context, n int) ([]*Host, error) {
	unlock, err := l.lockHosts(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if room := maxHosts - len(l.Hosts()); n < 0 || n > room {
		return nil, fmt.Errorf("cannot boot %d hosts: the lab has room for 0 to %d more", n, room)
	}
	var hosts []*Host
	for number := 1; len(hosts) < n; number++ {
		host := l.host(number)
		if exists(host.path("lower")) {
			continue
		}
		// An interrupted Boot may have left half a disk.
		if err := errors.Join(os.RemoveAll(host.path("")), os.Mkdir(host.path(""), 0o700)); err != nil {
			return hosts, err
		}
		hosts = append(hosts, host)
		if err := host.makeDisk(); err != nil {
			return hosts, fmt.Errorf("make the disk of %s: %w", host.Name, err)
		}
	}
	return hosts, nil
}

// lockHosts covers every change to the hosts, but not the wait for one to boot.
func (l *Lab) lockHosts(ctx context.Context) (unlock func(), err error) {
	if err := l.running(); err != nil {
		return nil, err
	}
	return lock(ctx, filepath.Join(l.Dir, hostsName, "lock"))
}

func (h *Host) path(name string) string { return filepath.Join(h.lab.Dir, hostsName, h.Name, name) }

// pid1 is the host's latest systemd, or a process that is never alive.
func (h *Host) pid1() process {
	var pid1 process
	_ = readJSON(h.path("pid1.json"), &pid1)
	return pid1
}

func (h *Host) partitioned() bool { return exists(h.path("partitioned")) }

// Partition silently drops every packet to and from the host until Heal, across reboots.
func (h *Host) Partition() error {
	return h.changeLinks(func() error { return os.WriteFile(h.path("partitioned"), nil, 0o600) })
}

// Heal ends a partition.
func (h *Host) Heal() error {
	return h.changeLinks(func() error { return os.RemoveAll(h.path("partitioned")) })
}

func (h *Host) changeLinks(mark func() error) error {
	unlock, err := h.lab.lockHosts(context.Background())
	if err != nil {
		return err
	}
	defer unlock()
	if err := mark(); err != nil {
		return err
	}
	return h.lab.syncLinks()
}
