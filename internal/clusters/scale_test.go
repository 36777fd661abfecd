package clusters

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
)

func TestGrowthTakesOnlyHostsThatCanBeHad(t *testing.T) {
	g := NewWithT(t)
	v, _ := running(g)
	v.Hosts = append(v.Hosts, freeHost("cleaning"), freeHost("failed"), freeHost("free"), freeHost("taken"), freeHost("unlisted"))
	v.Host("cleaning").Spec.Claim = &infrav1.HostClaim{Cluster: "test", State: infrav1.ClaimReleasing}
	v.Host("taken").Spec.Claim = &infrav1.HostClaim{Cluster: "test", State: infrav1.ClaimProvisioned}
	v.Host("unlisted").Labels = nil
	failed := map[string]bool{"failed": true}
	g.Expect(v.RequireHosts(failed)).To(HaveField("Reserve", BeEmpty()))

	v.Deployments[0].Spec.Replicas = new(int32(3))
	g.Expect(v.RequireHosts(failed)).To(HaveField("Reserve", ConsistOf(HaveField("Host.Name", "free"), HaveField("Host.Name", "cleaning"))))
	g.Expect(v.Host("cleaning").Spec.Claim).NotTo(BeNil(), "a preview changes nothing")

	v.Deployments[0].Spec.Replicas = new(int32(4))
	_, err := v.RequireHosts(failed)
	g.Expect(err).To(And(HaveField("Reason", infrav1.ReasonNotEnoughHosts), MatchError(HavePrefix("too few hosts for 1 control plane and 4 workers: 1 more worker host needed"))))
}

func TestGrowthStopsAtTheEndOfThePodRange(t *testing.T) {
	g := NewWithT(t)
	v, _ := running(g)
	v.Hosts, v.Deployments[0].Spec.Replicas = append(v.Hosts, freeHost("free")), new(int32(2))
	refusal := func(pods string) error {
		v.Cluster.Spec.ClusterNetwork.Pods.CIDRBlocks = []string{pods}
		_, err := v.RequireHosts(nil)
		return err
	}
	g.Expect(refusal("10.0.0.0/22")).To(Succeed())
	g.Expect(refusal("10.0.0.0/23")).To(MatchError(ContainSubstring("room for 2 nodes, not 3")))
	v.Infra.Spec.PodNetwork.Type = infrav1.PodNetworkNone
	g.Expect(refusal("10.0.0.0/23")).To(Succeed())
}

func TestChangeable(t *testing.T) {
	for reason, spoil := range map[string]func(*View){
		ReasonNotFound:        func(v *View) { v.Cluster = nil },
		ReasonClusterDeleting: func(v *View) { v.Cluster.DeletionTimestamp = new(metav1.Now()) },
		ReasonInvalidRequest:  func(v *View) { v.ControlPlane = nil },
		ReasonClusterPaused:   func(v *View) { v.Cluster.Annotations = map[string]string{clusterv1.PausedAnnotation: ""} },
	} {
		g := NewWithT(t)
		v, _ := running(g)
		spoil(v)
		g.Expect(v.Changeable()).To(HaveField("Reason", reason))
	}
}

func TestPool(t *testing.T) {
	g := NewWithT(t)
	v, _ := running(g)
	for _, name := range []string{"", "workers", "prod-workers"} {
		g.Expect(v.Pool(name)).To(BeIdenticalTo(&v.Deployments[0]))
	}
	g.Expect(v.Pool("gpu")).Error().To(MatchError(HavePrefix("there is no pool gpu")))
	v.Deployments = append(v.Deployments, clusterv1.MachineDeployment{ObjectMeta: objectMeta("gpu")})
	g.Expect(v.Pool("")).Error().To(MatchError("the pools of cluster prod are prod-workers, gpu"))
	v.Deployments = nil
	g.Expect(v.Pool("")).Error().To(HaveField("Reason", ReasonNotFound))
}

func TestMoreControlPlanesNeedAnEndpointOfTheirOwn(t *testing.T) {
	g := NewWithT(t)
	v, _ := running(g)
	g.Expect(v.SetControlPlanes(1)).To(Succeed())
	g.Expect(v.SetControlPlanes(3)).To(HaveField("Reason", infrav1.ReasonEndpointIsOneHost))
	v.Infra.Spec.ControlPlaneEndpoint.Host = "api.test"
	g.Expect(v.SetControlPlanes(3)).To(Succeed())
	v.Infra.Annotations = map[string]string{infrav1.EndpointHostAnnotation: "cp"}
	g.Expect(v.SetControlPlanes(5)).To(HaveField("Reason", infrav1.ReasonEndpointIsOneHost))
}

func TestOnlyChangedReplicasAreWritten(t *testing.T) {
	g := NewWithT(t)
	api := newAPI(render(g, blueprint(1))...)
	before := load(t, api)
	draft := before.Draft()
	draft.Deployments[0].Spec.Replicas = new(int32(0))
	g.Expect(draft.SaveReplicas(t.Context(), api, before)).To(Succeed())
	after := load(t, api)
	g.Expect(after.Deployments[0].Spec.Replicas).To(HaveValue(BeZero()))
	g.Expect(after.ControlPlane.ResourceVersion).To(Equal(before.ControlPlane.ResourceVersion))
}

func TestFailedMachinesAreReplacedUnlessNothingIsLeftToJoin(t *testing.T) {
	g := NewWithT(t)
	v, _ := running(g)
	g.Expect(v.Failed()).To(BeEmpty())
	v.Host("cp").Spec.Claim.State = infrav1.ClaimFailed
	g.Expect(v.Failed()).To(ConsistOf(HaveField("Name", "on-cp")))
	v.Cluster.Status.Conditions = []metav1.Condition{{Type: clusterv1.ClusterControlPlaneInitializedCondition, Status: metav1.ConditionTrue}}
	g.Expect(v.Failed()).Error().To(MatchError(HavePrefix("the only control plane, cp,")))
	v.Host("cp").Spec.Claim.State, v.Host("w").Spec.Claim.State = infrav1.ClaimProvisioned, infrav1.ClaimFailed
	g.Expect(v.Failed()).To(ConsistOf(HaveField("Name", "on-w")))
}
