package machine

import (
	"net/netip"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/controllers/internal/lifecycle"
)

// mirror reports the state of the machine's host.
func mirror(infra *infrav1.HawserMachine, host *infrav1.HawserHost) {
	if host.Status.NodeAddress != "" {
		infra.Status.Addresses = addresses(host)
	}
	if host.Spec.Claim.State != infrav1.ClaimProvisioned {
		reportWork(infra, host, infrav1.ReasonProvisioning)
		return
	}
	// A node does not need SSH to run, so trouble with that stays on the HawserHost and sets off no remediation.
	infra.Spec.ProviderID = host.ProviderID()
	infra.Status.Initialization.Provisioned = new(true)
	lifecycle.True(infra, clusterv1.ReadyCondition, infrav1.ReasonProvisioned)
}

func reportWork(infra *infrav1.HawserMachine, host *infrav1.HawserHost, reason string) {
	message := "host " + host.Name
	if failure := host.Status.Failure; failure != nil {
		reason, message = failure.Reason, message+": "+failure.Message()
	} else if host.Status.Step != "" {
		message += ": " + host.Status.Step
	}
	lifecycle.NotReady(infra, reason, message)
}

func addresses(host *infrav1.HawserHost) []clusterv1.MachineAddress {
	all := []clusterv1.MachineAddress{
		{Type: clusterv1.MachineHostName, Address: host.Name},
		{Type: clusterv1.MachineInternalIP, Address: host.Status.NodeAddress},
	}
	switch ip, err := netip.ParseAddr(host.Spec.Address); {
	case err != nil:
		all = append(all, clusterv1.MachineAddress{Type: clusterv1.MachineExternalDNS, Address: host.Spec.Address})
	case ip.IsGlobalUnicast() && ip.String() != host.Status.NodeAddress:
		all = append(all, clusterv1.MachineAddress{Type: clusterv1.MachineExternalIP, Address: ip.String()})
	}
	return all
}
