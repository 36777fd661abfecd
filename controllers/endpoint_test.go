package controllers_test

import (
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/controllers/host"
)

// derivedCluster has one control-plane replica and no given endpoint.
func (w *world) derivedCluster() *testCluster {
	c := w.newCluster("main")
	w.create(w.template("any", nil), c.controlPlane(1, "any"))
	return c.start()
}

func TestEndpointIsDerived(t *testing.T) {
	for name, test := range map[string]struct {
		address string
		port    int32
		want    infrav1.APIEndpoint
	}{
		"from the SSH address": {address: "192.0.2.77", want: infrav1.APIEndpoint{Host: "192.0.2.77", Port: 6443}},
		"never from a name":    {address: "one.example.com", want: infrav1.APIEndpoint{Host: addressBehindName, Port: 6443}},
		"with the API's port":  {address: "192.0.2.77", port: 8443, want: infrav1.APIEndpoint{Host: "192.0.2.77", Port: 8443}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.addHost("one", func(h *infrav1.HawserHost) { h.Spec.Address = test.address })
			c := w.newCluster("main")
			c.core.Spec.ClusterNetwork.APIServerPort = test.port
			w.create(w.template("any", nil), c.controlPlane(1, "any"))
			c.start().acceptEndpoint()

			w.Expect(c.infra.Spec.ControlPlaneEndpoint).To(Equal(test.want))
			w.Expect(c.infra.Annotations).To(HaveKeyWithValue(infrav1.EndpointHostAnnotation, "one"))
		})
	}
}

func TestGivenEndpointAllowsManyControlPlanes(t *testing.T) {
	w := newWorld(t)
	c := w.runningCluster("main")
	w.create(w.newHost("a"), w.newHost("b"), w.newHost("c"), w.template("any", nil), c.controlPlane(3, "any"))

	w.Eventually(w.pools).Should(And(HaveLen(3), HaveEach("control-plane")))
	w.await(c.infra, condition(hostsReserved, infrav1.ReasonReserved))
	w.Expect(c.infra.Spec.ControlPlaneEndpoint).To(Equal(infrav1.APIEndpoint{Host: "api.example.com", Port: 6443}))
	w.Expect(c.infra.Annotations).To(BeEmpty())
}

func TestRefusedHostDoesNotBecomeTheEndpoint(t *testing.T) {
	w := newWorld(t)
	w.availableHost("a")
	second := w.availableHost("b")
	w.remote("a").fail(errOccupied, host.Check, host.Prepare)

	c := w.derivedCluster()
	c.acceptEndpoint()
	w.Expect(c.infra.Spec.ControlPlaneEndpoint.Host).To(Equal(second.Spec.Address))
}

func TestUnwantedReservationDoesNotBecomeTheEndpoint(t *testing.T) {
	w := newWorld(t)
	// The reservation is ready before the cluster is first looked at, and is on a host that it no longer selects.
	old := w.addHost("old", withClaim(infrav1.ClaimReserved, ""), func(h *infrav1.HawserHost) {
		h.Spec.Claim.Cluster, h.Spec.Claim.Pool, h.Spec.Claim.Role = "main", "control-plane", infrav1.RoleControlPlane
	})
	w.await(old, HaveField("Status.Step", ContainSubstring("prepared")))
	wanted := w.availableHost("new", withLabel("use", "yes"))

	c := w.newCluster("main")
	w.create(w.template("some", matching("use", "yes")), c.controlPlane(1, "some"))
	c.start().acceptEndpoint()
	w.Expect(c.infra.Spec.ControlPlaneEndpoint.Host).To(Equal(wanted.Spec.Address))
}

func TestDerivedEndpointAllowsOneControlPlane(t *testing.T) {
	w := newWorld(t)
	w.availableHost("a")
	w.availableHost("b")
	c := w.derivedCluster()
	c.acceptEndpoint()
	c.newMachine("first").asControlPlane().start().awaitProvisioned()

	second := c.newMachine("second").asControlPlane().start()
	w.await(c.infra, condition(hostsReserved, infrav1.ReasonEndpointIsOneHost))
	w.await(second.infra, condition(ready, infrav1.ReasonWaitingForHost, "spec.controlPlaneEndpoint"))
	w.Expect(w.pools()).To(HaveLen(1))
}

func TestEndpointHostServesTheReplacement(t *testing.T) {
	w := newWorld(t)
	endpoint := w.availableHost("endpoint")
	c := w.derivedCluster()
	c.acceptEndpoint()
	first := c.newMachine("first").asControlPlane().start().awaitProvisioned()
	// One host that sorts first but is no use to the control plane, and a neighbour that wants any host it can get.
	w.availableHost("a", withRole(infrav1.RoleControlPlane))
	w.create(w.runningCluster("neighbour").deployment("hungry", 1, "any"))

	first.beginDeletion()
	first.finishDeletion()
	second := c.newMachine("second").asControlPlane().start().awaitProvisioned()
	w.Expect(second.infra.Spec.ProviderID).To(Equal(endpoint.ProviderID()))
	w.Expect(w.remote("a").actions()).To(HaveEach(host.Check))
}

func TestEndpointHostInMaintenanceIsNamedAsTheCause(t *testing.T) {
	w := newWorld(t)
	h := w.addHost("one")
	c := w.derivedCluster()
	c.acceptEndpoint()

	w.patch(h, `{"spec":{"maintenance":true}}`)
	w.await(h, inPhase(infrav1.HostMaintenance))
	m := c.newMachine("first").asControlPlane().start()
	w.await(m.infra, condition(ready, infrav1.ReasonWaitingForHost, "1 in maintenance"))

	w.patch(h, `{"spec":{"maintenance":false}}`)
	m.awaitProvisioned()
}
