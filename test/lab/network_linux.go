package lab

import (
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

const (
	bridgeName = "br0"
	uplinkName = "eth0"
)

// inNetworkOf calls do on a thread that is in the network namespace of p.
func inNetworkOf(p process, do func() error) error {
	target, err := netns.GetFromPath(p.path("ns/net"))
	if err != nil {
		return fmt.Errorf("open the network namespace of process %d: %w", p.PID, os.ErrProcessDone)
	}
	defer target.Close()
	// Checked after opening, so that a reused PID cannot lead into someone else's namespace.
	if !p.alive() {
		return os.ErrProcessDone
	}
	result := make(chan error)
	go func() { result <- visit(target, do) }()
	return <-result
}

// visit leaves the thread locked if it cannot return, so that the thread ends with the goroutine.
func visit(target netns.NsHandle, do func() error) error {
	runtime.LockOSThread()
	home, err := netns.Get()
	if err != nil {
		return err
	}
	defer home.Close()
	if err = netns.Set(target); err == nil {
		err = do()
	}
	if netns.Set(home) == nil {
		runtime.UnlockOSThread()
	}
	return err
}

func makeBridge(keeper process) error {
	return inNetworkOf(keeper, func() error {
		// Without an address of its own, a bridge would change MAC as ports come and go.
		bridge := &netlink.Bridge{LinkAttrs: netlink.NewLinkAttrs()}
		bridge.Name, bridge.HardwareAddr = bridgeName, gatewayStation.mac()
		if err := netlink.LinkAdd(bridge); err != nil {
			return err
		}
		return bringUp(bridgeName, gatewayStation)
	})
}

// bringUp sets up the current namespace, with one link on the lab's network.
func bringUp(name string, at station) error {
	// A new namespace inherits this from the machine.
	if err := os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("0"), 0o600); err != nil {
		return err
	}
	loopback, err := netlink.LinkByName("lo")
	if err != nil {
		return err
	}
	link, err := netlink.LinkByName(name)
	if err != nil {
		return err
	}
	address := &netlink.Addr{IPNet: &net.IPNet{IP: at.ip(), Mask: net.CIDRMask(24, 32)}}
	return errors.Join(netlink.LinkSetUp(loopback), netlink.AddrAdd(link, address), netlink.LinkSetUp(link))
}

// plugIn gives the host its uplink. The other end has the host's name, and syncLinks puts it on the bridge.
func (h *Host) plugIn(pid1 process) error {
	err := inNetworkOf(h.lab.Keeper, func() error {
		port := netlink.NewVeth(netlink.NewLinkAttrs())
		port.Name, port.PeerName = h.Name, uplinkName
		port.PeerHardwareAddr, port.PeerNamespace = h.at.mac(), netlink.NsPid(pid1.PID)
		if err := netlink.LinkAdd(port); err != nil {
			return err
		}
		// Off the bridge, the port would otherwise answer for the gateway.
		return errors.Join(netlink.LinkSetARPOff(port), netlink.LinkSetUp(port))
	})
	if err != nil {
		return err
	}
	return inNetworkOf(pid1, func() error {
		if err := bringUp(uplinkName, h.at); err != nil {
			return err
		}
		return netlink.RouteAdd(&netlink.Route{Gw: gatewayStation.ip()})
	})
}

// unplug does not wait for the kernel, which frees a dead namespace's links in its own time.
func (h *Host) unplug() error {
	return inNetworkOf(h.lab.Keeper, func() error {
		port, err := netlink.LinkByName(h.Name)
		if err == nil {
			err = netlink.LinkDel(port)
		}
		return ignoreGone(err)
	})
}

func ignoreGone(err error) error {
	_, noLink := errors.AsType[netlink.LinkNotFoundError](err)
	if noLink || errors.Is(err, unix.ENODEV) || errors.Is(err, os.ErrProcessDone) {
		return nil
	}
	return err
}
