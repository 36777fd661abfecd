package management

import (
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/clusters"
)

func sharedClient(t *testing.T) (Gomega, client.Client) {
	g := NewWithT(t)
	return g, begin(t, options(sharedServer(g).folder, Working)).connection(t).Client
}

func meta(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func render(g Gomega, name string) []client.Object {
	objects, err := (&clusters.Blueprint{
		Key: client.ObjectKey{Namespace: "default", Name: name}, KubernetesVersion: "v1.34.3", ControlPlanes: 1, PodNetwork: infrav1.PodNetworkFlat,
		Pods: netip.MustParsePrefix("10.244.0.0/14"), Services: netip.MustParsePrefix("10.96.0.0/16"),
	}).Render()
	g.Expect(err).NotTo(HaveOccurred())
	return objects
}

func TestTheTemplateIsAdmittedUnderNamesThatLookLikeOtherTypes(t *testing.T) {
	g, c := sharedClient(t)
	for _, name := range []string{"123", "true", "a-name-of-the-greatest-length-0123456789"} {
		for _, object := range render(g, name) {
			g.Expect(c.Create(t.Context(), object, client.DryRunAll, client.FieldValidation("Strict"))).To(Succeed(), "%T %s", object, name)
		}
	}
}

func TestWebhooksDefaultAndRefuse(t *testing.T) {
	g, c := sharedClient(t)
	var deployment *clusterv1.MachineDeployment
	var plane *controlplanev1.KubeadmControlPlane
	for _, object := range render(g, "hooks") {
		switch object := object.(type) {
		case *clusterv1.MachineDeployment:
			deployment = object
		case *controlplanev1.KubeadmControlPlane:
			plane = object
		}
	}
	deployment.Spec.Template.Spec.Version = "1.34.3"
	g.Expect(c.Create(t.Context(), deployment, client.DryRunAll)).To(Succeed())
	g.Expect(deployment.Spec.Template.Spec.Version).To(Equal("v1.34.3"))
	g.Expect(deployment.Labels).To(HaveKeyWithValue(clusterv1.ClusterNameLabel, "hooks"))

	plane.Spec.Replicas = new(int32(2))
	g.Expect(c.Create(t.Context(), plane, client.DryRunAll)).To(MatchError(And(ContainSubstring("denied the request"), ContainSubstring("even number"))))
}

func TestControllersOfBothProvidersRun(t *testing.T) {
	g, c := sharedClient(t)
	key := client.ObjectKey{Namespace: "default", Name: "hostless-" + rand.String(5)}
	g.Expect(clusters.Create(t.Context(), c, key, render(g, key.Name))).To(Succeed())
	g.Eventually(func(g Gomega) {
		view, err := clusters.Load(t.Context(), c, key)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(view.Cluster.Finalizers).To(ContainElement(clusterv1.ClusterFinalizer))
		g.Expect(view.Status(clusters.Nodes{}).Problems).To(ContainElement(HaveField("Reason", infrav1.ReasonNotEnoughHosts)))
	}).Should(Succeed())
}

func TestGarbageIsCollected(t *testing.T) {
	g, c := sharedClient(t)
	parent, child := &infrav1.HawserMachineTemplate{ObjectMeta: meta("parent")}, &corev1.Secret{ObjectMeta: meta("child")}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "garbage-"}}
	g.Expect(c.Create(t.Context(), namespace)).To(Succeed())
	g.Expect(c.Create(t.Context(), parent)).To(Succeed())
	g.Expect(controllerutil.SetOwnerReference(parent, child, c.Scheme())).To(Succeed())
	g.Expect(c.Create(t.Context(), child)).To(Succeed())

	g.Expect(c.Delete(t.Context(), parent)).To(Succeed())
	g.Expect(c.Delete(t.Context(), namespace)).To(Succeed())
	for _, object := range []client.Object{child, namespace} {
		g.Eventually(func() error { return c.Get(t.Context(), client.ObjectKeyFromObject(object), object) }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	}
}
