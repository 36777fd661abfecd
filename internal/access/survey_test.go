package access

import (
	"context"
	"errors"
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/machine"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

const soundHost = `systemd yes
machine x86_64
address 192.0.2.1/24 eth0 1500
address 198.51.100.1/24 eth1 1500
address 203.0.113.1/24 eth2 1500
default-source 198.51.100.1
`

// remote answers every command with the same facts.
type remote struct {
	machine.Remote
	facts string
	err   error
}

func (r remote) Run(context.Context, ssh.Command) (ssh.Result, error) {
	return ssh.Result{Stdout: []byte(r.facts)}, r.err
}

func TestLookJudgesAHostByItsClaim(t *testing.T) {
	const marked = "journal-format 1\nclaim ours\nkubernetes kubelet\n"
	for name, test := range map[string]struct {
		facts string
		claim *infrav1.HostClaim
		want  machine.Reason
	}{
		"free and bare":           {},
		"free and occupied":       {"kubernetes kubelet\n", nil, machine.ReasonKubernetesPresent},
		"free but marked":         {marked, nil, machine.ReasonClaimedElsewhere},
		"reserved and unmarked":   {"", &infrav1.HostClaim{Token: "ours", State: infrav1.ClaimReserved}, ""},
		"reserved, another mark":  {marked, &infrav1.HostClaim{Token: "other", State: infrav1.ClaimReserved}, machine.ReasonClaimedElsewhere},
		"running":                 {marked, &infrav1.HostClaim{Token: "ours", State: infrav1.ClaimProvisioned}, ""},
		"running but reinstalled": {"", &infrav1.HostClaim{Token: "ours", State: infrav1.ClaimProvisioned}, machine.ReasonClaimLost},
	} {
		t.Run(name, func(t *testing.T) {
			host, want := newHost(), BeNil()
			host.Spec.Claim = test.claim
			if test.want != "" {
				want = HaveField("Reason", test.want)
			}
			NewWithT(t).Expect(Look(t.Context(), remote{facts: soundHost + test.facts}, host)).To(HaveField("Unfit", want))
		})
	}
}

func TestLookChoosesTheNodeAddress(t *testing.T) {
	g := NewWithT(t)
	look := func(address, nodeAddress string) (*Survey, error) {
		host := newHost()
		host.Spec.Address, host.Spec.NodeAddress = address, nodeAddress
		return Look(t.Context(), remote{facts: soundHost}, host)
	}
	g.Expect(look("192.0.2.1", "")).To(HaveField("Address.Link", "eth0"))
	g.Expect(look("127.0.0.1", "")).To(HaveField("Address.Link", "eth1"))
	g.Expect(look("192.0.2.1", "203.0.113.1")).To(HaveField("Address.Link", "eth2"))
	g.Expect(look("192.0.2.1", "203.0.113.2")).To(HaveField("Unfit", HaveField("Reason", machine.ReasonNoNodeAddress)))

	v4, v6 := netip.MustParseAddr("::ffff:192.0.2.1"), netip.MustParseAddr("2001:db8::1")
	g.Expect(ipv4First([]netip.Addr{v6, v4})).To(HaveExactElements(v4, v6))
}

func TestLookPassesOnAFailureToConnect(t *testing.T) {
	down := errors.New("no route")
	NewWithT(t).Expect(Look(t.Context(), remote{err: down}, newHost())).Error().To(MatchError(down))
}
