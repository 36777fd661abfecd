package clusters

import (
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/placement"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/scheme"
)

var (
	prod  = client.ObjectKey{Namespace: "ns", Name: "prod"}
	cidr  = netip.MustParsePrefix
	kinds = scheme.New()
)

func objectMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: prod.Namespace, Name: name}
}

func blueprint(workers int) *Blueprint {
	return &Blueprint{
		Key: prod, KubernetesVersion: "v1.34.3", ControlPlanes: 1, Workers: workers,
		PodNetwork: infrav1.PodNetworkFlat, Pods: cidr("10.244.0.0/14"), Services: cidr("10.96.0.0/16"),
	}
}

func render(g Gomega, b *Blueprint) []client.Object {
	objects, err := b.Render()
	g.Expect(err).NotTo(HaveOccurred())
	return objects
}

func newAPI(objects ...client.Object) client.WithWatch {
	return fake.NewClientBuilder().WithScheme(kinds).WithObjects(objects...).Build()
}

func load(t *testing.T, c client.Client) *View {
	view, err := Load(t.Context(), c, prod)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return view
}

func freeHost(name string) infrav1.HawserHost {
	host := infrav1.HawserHost{ObjectMeta: objectMeta(name), Spec: infrav1.HawserHostSpec{Address: name + ".test", Port: 22}}
	host.Labels = map[string]string{InventoryLabel(prod.Name): "true"}
	return host
}

// running is a cluster whose hosts cp and w are Ready.
func running(g Gomega) (*View, Nodes) {
	v, nodes := (&View{Key: prod}).With(render(g, blueprint(1))), Nodes{byProviderID: map[string]*corev1.Node{}}
	for _, member := range []struct {
		name, pool string
		role       infrav1.Role
	}{{"w", placement.DeploymentPool("prod-workers"), infrav1.RoleWorker}, {"cp", placement.ControlPlanePool, infrav1.RoleControlPlane}} {
		host, machine := freeHost(member.name), clusterv1.Machine{ObjectMeta: objectMeta("on-" + member.name)}
		host.Spec.Claim = &infrav1.HostClaim{Cluster: prod.Name, Pool: member.pool, Role: member.role, State: infrav1.ClaimProvisioned, Machine: machine.Name}
		host.Status.Phase = infrav1.HostRunning
		machine.Spec.ProviderID, machine.Status.NodeRef.Name = host.ProviderID(), host.Name
		machine.Status.Conditions = []metav1.Condition{{Type: clusterv1.MachineNodeReadyCondition, Status: metav1.ConditionTrue}}
		v.Hosts, v.Machines = append(v.Hosts, host), append(v.Machines, machine)
		nodes.byProviderID[host.ProviderID()] = &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: host.Name}, Spec: corev1.NodeSpec{ProviderID: host.ProviderID()},
			Status: corev1.NodeStatus{
				Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
				NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: "v1.34.3"},
			},
		}
	}
	return v, nodes
}
