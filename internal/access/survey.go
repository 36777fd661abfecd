package access

import (
	"context"
	"net"
	"net/netip"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/machine"
)

// Survey is what one look at a host found.
type Survey struct {
	Facts *machine.Facts
	// Address is the Node's, unless the host is unfit for the lack of one.
	Address machine.Address
	// Unfit says why the host cannot serve its claim, or any claim if it has none.
	Unfit error
}

// Look inspects and checks a host, and changes nothing. The controllers and the command line both judge a host by it.
func Look(ctx context.Context, remote machine.Remote, host *infrav1.HawserHost) (*Survey, error) {
	facts, err := machine.Inspect(ctx, remote)
	if err != nil {
		return nil, err
	}
	survey := &Survey{Facts: facts}
	switch claim := host.Spec.Claim; {
	case claim == nil:
		survey.Unfit = facts.Check("")
	case claim.State == infrav1.ClaimProvisioned || claim.State == infrav1.ClaimFailed:
		survey.Unfit = facts.CheckHeld(claim.Token)
	default:
		survey.Unfit = facts.Check(claim.Token)
	}

	// The API has validated nodeAddress, and a name that does not resolve here leaves the default route to go by.
	wanted, _ := netip.ParseAddr(host.Spec.NodeAddress)
	reachedAt, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host.Spec.Address)
	if survey.Address, err = facts.NodeAddress(wanted, ipv4First(reachedAt)); survey.Unfit == nil {
		survey.Unfit = err
	}
	return survey, nil
}

func ipv4First(addresses []netip.Addr) []netip.Addr {
	var v4, v6 []netip.Addr
	for _, address := range addresses {
		if address.Unmap().Is4() {
			v4 = append(v4, address)
		} else {
			v6 = append(v6, address)
		}
	}
	return append(v4, v6...)
}
