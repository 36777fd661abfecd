package lab

import (
	"fmt"
	"slices"

	"github.com/vishvananda/netlink"
)

// endpoint is the gateway or a running host.
type endpoint struct {
	owner process
	link  string
	// port is the bridge's end of the link; the gateway has none.
	port string
	at   station
	cut  bool
}

// syncLinks puts running hosts on the bridge, and takes partitioned ones off it.
func (l *Lab) syncLinks() error {
	endpoints := []endpoint{{owner: l.Keeper, link: bridgeName, at: gatewayStation}}
	for _, host := range l.Hosts() {
		if pid1 := host.pid1(); pid1.alive() {
			endpoints = append(endpoints, endpoint{owner: pid1, link: uplinkName, port: host.Name, at: host.at, cut: host.partitioned()})
		}
	}
	for _, e := range endpoints {
		// A host may shut itself down at any moment.
		if err := ignoreGone(inNetworkOf(l.Keeper, e.setPort)); err != nil {
			return fmt.Errorf("set the bridge port of %s: %w", e.port, err)
		}
		if err := ignoreGone(inNetworkOf(e.owner, func() error { return e.pinNeighbours(endpoints) })); err != nil {
			return fmt.Errorf("set the neighbours of %s: %w", e.at.ip(), err)
		}
	}
	return nil
}

func (e endpoint) setPort() error {
	if e.port == "" {
		return nil
	}
	port, err := netlink.LinkByName(e.port)
	if err != nil {
		return err
	}
	if e.cut {
		return netlink.LinkSetNoMaster(port)
	}
	bridge, err := netlink.LinkByName(bridgeName)
	if err != nil {
		return err
	}
	return netlink.LinkSetMaster(port, bridge)
}

// pinNeighbours fixes the MAC of each peer across a partition, and frees the others.
// That keeps a partition silent: a failed ARP request would be reported as "no route to host".
func (e endpoint) pinNeighbours(all []endpoint) error {
	link, err := netlink.LinkByName(e.link)
	if err != nil {
		return err
	}
	neighbours, err := netlink.NeighList(link.Attrs().Index, netlink.FAMILY_V4)
	if err != nil {
		return err
	}
	beyond := slices.DeleteFunc(slices.Clone(all), func(peer endpoint) bool { return peer.at == e.at || (!peer.cut && !e.cut) })
	for _, neighbour := range neighbours {
		at := station(neighbour.IP[len(neighbour.IP)-1])
		pinned := neighbour.State == netlink.NUD_PERMANENT && slices.Equal(neighbour.HardwareAddr, at.mac())
		if pinned && !slices.ContainsFunc(beyond, func(peer endpoint) bool { return peer.at == at }) {
			if err := netlink.NeighDel(&neighbour); err != nil {
				return err
			}
		}
	}
	for _, peer := range beyond {
		pin := &netlink.Neigh{LinkIndex: link.Attrs().Index, IP: peer.at.ip(), HardwareAddr: peer.at.mac(), State: netlink.NUD_PERMANENT}
		if err := netlink.NeighSet(pin); err != nil {
			return err
		}
	}
	return nil
}
