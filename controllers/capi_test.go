package controllers_test

import (
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
)

// This file plays Cluster API's part.

const (
	version       = "v1.34.3"
	cloudConfig   = "#cloud-config\nruncmd:\n- echo joined\n"
	coreFinalizer = "cluster.x-k8s.io/test"
)

func infraRef(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: kind, Name: name}
}

func ownedBy(kind string, owner client.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: kind, Name: owner.GetName(), UID: owner.GetUID()}}
}

func matching(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}

type testCluster struct {
	*world
	core  *clusterv1.Cluster
	infra *infrav1.HawserCluster
}

// newCluster is a cluster that has not been created, with no endpoint and a KubeadmControlPlane to come.
func (w *world) newCluster(name string) *testCluster {
	return &testCluster{
		world: w,
		infra: &infrav1.HawserCluster{ObjectMeta: w.meta(name)},
		core: &clusterv1.Cluster{ObjectMeta: w.meta(name), Spec: clusterv1.ClusterSpec{
			InfrastructureRef: infraRef("HawserCluster", name),
			ControlPlaneRef:   clusterv1.ContractVersionedObjectReference{APIGroup: controlplanev1.GroupVersion.Group, Kind: "KubeadmControlPlane", Name: name},
		}},
	}
}

func (c *testCluster) start() *testCluster {
	c.t.Helper()
	c.create(c.core)
	c.infra.OwnerReferences = ownedBy("Cluster", c.core)
	c.create(c.infra)
	return c
}

// runningCluster has a given endpoint, and is ready for Machines.
func (w *world) runningCluster(name string) *testCluster {
	w.t.Helper()
	c := w.newCluster(name)
	c.infra.Spec.ControlPlaneEndpoint.Host = "api.example.com"
	c.start().acceptEndpoint()
	return c
}

// acceptEndpoint copies the endpoint to the Cluster once the HawserCluster is provisioned.
func (c *testCluster) acceptEndpoint() {
	c.t.Helper()
	c.await(c.infra, HaveField("Status.Initialization.Provisioned", HaveValue(BeTrue())))
	endpoint := c.infra.Spec.ControlPlaneEndpoint
	c.patch(c.core, `{"spec":{"controlPlaneEndpoint":{"host":%q,"port":%d}}}`, endpoint.Host, endpoint.Port)
	c.patchStatus(c.core, `{"initialization":{"infrastructureProvisioned":true}}`)
}

func (w *world) template(name string, selector *metav1.LabelSelector) *infrav1.HawserMachineTemplate {
	template := &infrav1.HawserMachineTemplate{ObjectMeta: w.meta(name)}
	template.Spec.Template.Spec.HostSelector = selector
	return template
}

func (c *testCluster) controlPlane(replicas int32, template string) *controlplanev1.KubeadmControlPlane {
	plane := &controlplanev1.KubeadmControlPlane{ObjectMeta: c.meta(c.core.Name)}
	plane.Spec.Replicas, plane.Spec.Version = &replicas, version
	plane.Spec.MachineTemplate.Spec.InfrastructureRef = infraRef("HawserMachineTemplate", template)
	return plane
}

func (c *testCluster) deployment(name string, replicas int32, template string) *clusterv1.MachineDeployment {
	return &clusterv1.MachineDeployment{ObjectMeta: c.meta(name), Spec: clusterv1.MachineDeploymentSpec{
		ClusterName: c.core.Name, Replicas: &replicas, Selector: *matching("pool", name),
		Template: clusterv1.MachineTemplateSpec{Spec: clusterv1.MachineSpec{
			ClusterName: c.core.Name, Version: version, InfrastructureRef: infraRef("HawserMachineTemplate", template),
			Bootstrap: clusterv1.Bootstrap{DataSecretName: new("data")},
		}},
	}}
}

type testMachine struct {
	*world
	core  *clusterv1.Machine
	infra *infrav1.HawserMachine
}

// newMachine is a worker that has not been created. Its bootstrap data is to be in a Secret of its own name.
func (c *testCluster) newMachine(name string) *testMachine {
	m := &testMachine{
		world: c.world,
		infra: &infrav1.HawserMachine{ObjectMeta: c.meta(name)},
		core: &clusterv1.Machine{ObjectMeta: c.meta(name), Spec: clusterv1.MachineSpec{
			ClusterName: c.core.Name, Version: version, InfrastructureRef: infraRef("HawserMachine", name),
			Bootstrap: clusterv1.Bootstrap{DataSecretName: &name},
		}},
	}
	m.core.Finalizers = []string{coreFinalizer}
	m.core.Labels = map[string]string{clusterv1.ClusterNameLabel: c.core.Name}
	m.infra.Labels = map[string]string{clusterv1.ClusterNameLabel: c.core.Name}
	return m
}

func (m *testMachine) labelled(key, value string) *testMachine {
	m.core.Labels[key] = value
	return m
}

func (m *testMachine) asControlPlane() *testMachine {
	return m.labelled(clusterv1.MachineControlPlaneLabel, "")
}

func (m *testMachine) start() *testMachine {
	m.t.Helper()
	m.create(m.secret(m.core.Name, clusterv1.ClusterSecretType, "value", cloudConfig))
	return m.startWithoutData()
}

func (m *testMachine) startWithoutData() *testMachine {
	m.t.Helper()
	m.create(m.core)
	m.infra.OwnerReferences = ownedBy("Machine", m.core)
	m.create(m.infra)
	return m
}

// awaitProvisioned copies the provider ID to the Machine once there is one.
func (m *testMachine) awaitProvisioned() *testMachine {
	m.t.Helper()
	m.await(m.infra, HaveField("Status.Initialization.Provisioned", HaveValue(BeTrue())), condition(ready, infrav1.ReasonProvisioned))
	m.patch(m.core, `{"spec":{"providerID":%q}}`, m.infra.Spec.ProviderID)
	return m
}

// beginDeletion leaves the Machine waiting for its HawserMachine to go.
func (m *testMachine) beginDeletion() {
	m.t.Helper()
	m.remove(m.core)
	m.remove(m.infra)
}

func (m *testMachine) finishDeletion() {
	m.t.Helper()
	m.awaitGone(m.infra)
	m.patch(m.core, `{"metadata":{"finalizers":null}}`)
}

// runningNode is a cluster with one provisioned worker on the host "one".
func (w *world) runningNode() (*testCluster, *testMachine, *infrav1.HawserHost) {
	w.t.Helper()
	h := w.addHost("one")
	c := w.runningCluster("main")
	m := c.newMachine("worker").start().awaitProvisioned()
	w.await(h, inPhase(infrav1.HostRunning))
	return c, m, h
}
