package clusters

import (
	"net/netip"
	"slices"
	"strings"

	kubeadmv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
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

// nodeBits is the length of the pod range that Kubernetes gives each node unless it is told otherwise.
const nodeBits = 24

// requirePodRanges refuses to grow a flat network beyond its range: the last nodes would never be Ready.
func (v *View) requirePodRanges(newHosts int) error {
	pods, err := netip.ParsePrefix(v.Cluster.Spec.ClusterNetwork.Pods.String())
	resized := slices.ContainsFunc(v.ControlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.ControllerManager.ExtraArgs,
		func(argument kubeadmv1.Arg) bool { return strings.HasPrefix(argument.Name, "node-cidr-mask-size") })
	if judged := err == nil && pods.Addr().Is4() && !resized && v.Infra.Spec.PodNetwork.Type != infrav1.PodNetworkNone; !judged || newHosts == 0 {
		return nil
	}
	controlPlanes, workers := v.Wanted()
	if room := 1 << max(nodeBits-pods.Bits(), 0); controlPlanes+workers > room {
		return problem.New(ReasonInvalidRequest, "Ask for fewer nodes, or make the cluster with a larger --pod-cidr.",
			"the pod range %s has room for %s, not %d, since each takes a /%d", pods, Count(room, "node"), controlPlanes+workers, nodeBits)
	}
	return nil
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
