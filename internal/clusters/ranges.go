package clusters

import (
	"net/netip"
	"slices"

	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
)

// ChooseRanges completes the blueprint's pod and Service ranges, and checks those that were given. Neither may overlap
// a host's network. Pod ranges differ between clusters too, since flat networks on one segment would answer for each
// other's pods.
func (b *Blueprint) ChooseRanges(v *View, hostNetworks []netip.Prefix) error {
	var otherPods []netip.Prefix
	for _, cluster := range v.Clusters {
		for _, block := range cluster.Spec.ClusterNetwork.Pods.CIDRBlocks {
			if prefix, err := netip.ParsePrefix(block); err == nil {
				otherPods = append(otherPods, prefix)
			}
		}
	}
	var err error
	if b.Services, err = choose("--service-cidr", b.Services, serviceCandidates, append(slices.Clone(hostNetworks), b.Pods), nil); err != nil {
		return err
	}
	b.Pods, err = choose("--pod-cidr", b.Pods, podCandidates(), append(slices.Clone(hostNetworks), b.Services), otherPods)
	return err
}

var serviceCandidates = []netip.Prefix{
	netip.MustParsePrefix("10.96.0.0/16"), netip.MustParsePrefix("172.30.0.0/16"), netip.MustParsePrefix("100.127.0.0/16"),
}

// podCandidates each have room for 1,024 nodes.
func podCandidates() []netip.Prefix {
	var candidates []netip.Prefix
	for _, span := range []struct{ first, from, to byte }{{10, 244, 128}, {172, 24, 20}, {100, 120, 64}} {
		for second := span.from; second >= span.to; second -= 4 {
			candidates = append(candidates, netip.PrefixFrom(netip.AddrFrom4([4]byte{span.first, second}), 14))
		}
	}
	return candidates
}

// choose checks a given range against those that are forbidden, or picks one that is not even discouraged.
func choose(flag string, given netip.Prefix, candidates, forbidden, discouraged []netip.Prefix) (netip.Prefix, error) {
	if given.IsValid() {
		if i := slices.IndexFunc(forbidden, given.Overlaps); i >= 0 {
			return given, problem.New(ReasonInvalidRequest, "Give a range that nothing else uses, or leave the flag out.",
				"%s %s overlaps %s, which a host or the cluster uses", flag, given, forbidden[i].Masked())
		}
		return given, nil
	}
	for _, candidate := range candidates {
		if !slices.ContainsFunc(forbidden, candidate.Overlaps) && !slices.ContainsFunc(discouraged, candidate.Overlaps) {
			return candidate, nil
		}
	}
	return given, problem.New(ReasonInvalidRequest, "Give one with "+flag+".", "every default range overlaps a host's network or another cluster")
}
