package cluster

import (
	"cmp"
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/controllers/internal/lifecycle"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/placement"
)

const defaultAPIPort = 6443

func (s *scene) hasEndpoint() bool {
	return s.infra.Spec.ControlPlaneEndpoint.Host != "" || s.cluster.Spec.ControlPlaneEndpoint.IsValid()
}

// limitToEndpoint cuts the control plane down to one host where a host's address is the endpoint, or will be. It
// reports whether more were wanted.
func (s *scene) limitToEndpoint(demands []placement.Demand) (cut bool) {
	endpointHost := s.infra.Annotations[infrav1.EndpointHostAnnotation]
	if s.hasEndpoint() && endpointHost == "" {
		return false
	}
	room := 1
	for _, host := range placement.HeldBy(s.cluster.Name, s.hosts) {
		if claim := host.Spec.Claim; claim.Role == infrav1.RoleControlPlane && claim.Machine != "" && !claim.Ending() {
			room = 0
		}
	}
	for i := range demands {
		if demand := &demands[i]; demand.Role == infrav1.RoleControlPlane {
			cut = cut || demand.Count > room
			demand.OnlyHost, demand.Count = endpointHost, min(demand.Count, room)
			room -= demand.Count
		}
	}
	return cut
}

// deriveEndpoint takes the endpoint from the first control-plane host if none was given.
func (s *scene) deriveEndpoint() {
	for _, host := range placement.HeldBy(s.cluster.Name, s.hosts) {
		if slices.Contains(s.unwanted, host) {
			continue
		}
		if claim := host.Spec.Claim; !s.hasEndpoint() && claim.Role == infrav1.RoleControlPlane && !claim.Ending() && confirmed(host) {
			s.infra.Spec.ControlPlaneEndpoint = infrav1.APIEndpoint{
				Host: endpointAddress(host),
				Port: cmp.Or(s.cluster.Spec.ClusterNetwork.APIServerPort, defaultAPIPort),
			}
			metav1.SetMetaDataAnnotation(&s.infra.ObjectMeta, infrav1.EndpointHostAnnotation, host.Name)
		}
	}
}

// reportEndpoint tells Cluster API whether there is an endpoint.
func (s *scene) reportEndpoint() {
	switch reserved := conditions.Get(s.infra, infrav1.HostsReservedCondition); {
	case s.hasEndpoint():
		s.infra.Status.Initialization.Provisioned = new(true)
		lifecycle.True(s.infra, clusterv1.ReadyCondition, infrav1.ReasonProvisioned)
	case reserved != nil && reserved.Status == metav1.ConditionFalse:
		lifecycle.NotReady(s.infra, reserved.Reason, reserved.Message)
	default:
		lifecycle.NotReady(s.infra, infrav1.ReasonWaitingForHost,
			"the endpoint comes from the first control-plane host. Without a KubeadmControlPlane, set spec.controlPlaneEndpoint.")
	}
}

// confirmed reports whether a host has passed its checks since it was reserved. An endpoint cannot be taken back, so
// an older result will not do.
func confirmed(host *infrav1.HawserHost) bool {
	fit := conditions.Get(host, infrav1.FitCondition)
	return fit != nil && fit.Status == metav1.ConditionTrue && fit.ObservedGeneration == host.Generation
}

// endpointAddress prefers the SSH address, which the manager is known to reach. A name may not resolve on the nodes,
// and a loopback address is a forwarded port.
func endpointAddress(host *infrav1.HawserHost) string {
	if address, err := netip.ParseAddr(host.Spec.Address); err == nil && address.IsGlobalUnicast() {
		return address.String()
	}
	return host.Status.NodeAddress
}
