package controllers_test

import (
	"encoding/base64"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/yaml"

	bootstrapv1 "github.com/hawser-sh/cluster-api-provider-hawser/api/bootstrap/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/bootstrap"
)

const initialized = `{"conditions":[{"type":"ControlPlaneInitialized","status":"True","reason":"Initialized","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"}]}`

// workloadCluster is a cluster whose API is the test's own server.
func (w *world) workloadCluster() *testCluster {
	w.create(w.secret("main-kubeconfig", clusterv1.ClusterSecretType, "value", string(adminKubeconfig)))
	return w.runningCluster("main")
}

// addCA stores the certificate without its key, and returns the hash that a joining node must pin.
func (c *testCluster) addCA() string {
	ca := &secret.Certificate{Purpose: secret.ClusterCA}
	c.Expect(ca.Generate()).To(Succeed())
	c.create(c.secret("main-ca", clusterv1.ClusterSecretType, secret.TLSCrtDataName, string(ca.KeyPair.Cert)))
	hashes, err := ca.Hashes()
	c.Expect(err).NotTo(HaveOccurred())
	return hashes[0]
}

func (w *world) joinableCluster() (c *testCluster, caHash string) {
	c = w.workloadCluster()
	caHash = c.addCA()
	w.patchStatus(c.core, initialized)
	return c, caHash
}

func (m *testMachine) startWithConfig(spec bootstrapv1.HawserConfigSpec) *bootstrapv1.HawserConfig {
	m.core.Spec.Bootstrap = clusterv1.Bootstrap{
		ConfigRef: clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapv1.GroupVersion.Group, Kind: "HawserConfig", Name: m.core.Name},
	}
	m.create(m.core)
	config := &bootstrapv1.HawserConfig{ObjectMeta: m.meta(m.core.Name), Spec: spec}
	config.Labels, config.OwnerReferences = m.infra.Labels, ownedBy("Machine", m.core)
	m.create(config)
	return config
}

// awaitData returns the Secret with the bootstrap data, and the name of the token's Secret in the workload cluster.
func (w *world) awaitData(config *bootstrapv1.HawserConfig) (data, token *corev1.Secret) {
	w.t.Helper()
	w.await(config, HaveField("Status.Initialization.DataSecretCreated", HaveValue(BeTrue())))
	data = &corev1.Secret{ObjectMeta: w.meta(config.Status.DataSecretName)}
	w.Expect(w.refresh(data)).To(Succeed())
	return data, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "bootstrap-token-" + string(data.Data["token"][:6])}}
}

type writtenFile struct{ Path, Content, Permissions string }

func (w *world) filesIn(data *corev1.Secret) []writtenFile {
	var parsed struct {
		Files []writtenFile `json:"write_files"`
	}
	w.Expect(yaml.Unmarshal(data.Data["value"], &parsed)).To(Succeed())
	for i, file := range parsed.Files {
		content, err := base64.StdEncoding.DecodeString(file.Content)
		w.Expect(err).NotTo(HaveOccurred())
		parsed.Files[i].Content = string(content)
	}
	return parsed.Files
}

func TestConfigData(t *testing.T) {
	w := newWorld(t)
	c, caHash := w.joinableCluster()
	w.create(w.secret("registry", bootstrapv1.FileSecretType, "auth", "hunter2\n"))
	config := c.newMachine("worker").startWithConfig(bootstrapv1.HawserConfigSpec{
		Files: []bootstrapv1.File{
			{Path: "/etc/motd", Content: "hello $USER\n", Permissions: "640"},
			{Path: "/etc/auth", ContentFrom: &bootstrapv1.SecretKeyReference{Name: "registry", Key: "auth"}},
		},
		Kubelet: bootstrapv1.Kubelet{
			Config:    &runtime.RawExtension{Raw: []byte(`{"maxPods":200}`)},
			ExtraArgs: []bootstrapv1.Argument{{Name: "image-gc-high-threshold", Value: "70"}},
		},
		NodeLabels: map[string]bootstrapv1.LabelValue{"tier": "web", "node-role.kubernetes.io/web": ""},
		Taints:     []bootstrapv1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoExecute}},
		BeforeJoin: []bootstrapv1.Step{{Name: "warm", Run: "echo warming"}},
	})

	data, _ := w.awaitData(config)
	w.Expect(data.Type).To(Equal(clusterv1.ClusterSecretType))
	w.Expect(data.Labels).To(HaveKeyWithValue(clusterv1.ClusterNameLabel, "main"))
	w.Expect(metav1.IsControlledBy(data, config)).To(BeTrue())
	w.Expect(bootstrap.Compile(string(data.Data["format"]), data.Data["value"], bootstrap.Node{})).To(HaveField("Steps", Not(BeEmpty())))
	w.Expect(w.filesIn(data)).To(ContainElements(
		writtenFile{"/etc/motd", "hello $USER\n", "0640"},
		writtenFile{"/etc/auth", "hunter2\n", "0600"},
		HaveField("Content", ContainSubstring(`"maxPods":200`)),
		HaveField("Content", ContainSubstring("echo warming")),
		HaveField("Content", And(
			ContainSubstring("kind: JoinConfiguration"), ContainSubstring("apiServerEndpoint: api.example.com:6443"),
			ContainSubstring(caHash), ContainSubstring(string(data.Data["token"])), ContainSubstring("image-gc-high-threshold"),
			ContainSubstring("key: dedicated"), ContainSubstring(clusterv1.NodeUninitializedTaint.Key),
			ContainSubstring("value: tier=web\n"), Not(ContainSubstring("node-role")),
		)),
	))
}

func TestTokenLastsJustUntilTheJoin(t *testing.T) {
	w := newWorld(t)
	c, _ := w.joinableCluster()
	m := c.newMachine("worker")
	config := m.startWithConfig(bootstrapv1.HawserConfigSpec{NodeLabels: map[string]bootstrapv1.LabelValue{"node-role.kubernetes.io/web": "yes"}})
	data, token := w.awaitData(config)
	valid := And(HaveField("Type", corev1.SecretTypeBootstrapToken), HaveField("Data", And(
		HaveKeyWithValue("token-secret", data.Data["token"][7:]),
		HaveKeyWithValue("expiration", WithTransform(func(text []byte) (time.Time, error) { return time.Parse(time.RFC3339, string(text)) },
			BeTemporally("~", time.Now().Add(15*time.Minute), 5*time.Minute))),
	)))
	w.Expect(token, w.refresh(token)).To(valid)

	// An edit stands for the timer, which runs for minutes.
	w.patch(token, `{"stringData":{"expiration":%q}}`, time.Now().Add(time.Minute).UTC().Format(time.RFC3339))
	w.patch(config, `{"metadata":{"annotations":{"test":"extend"}}}`)
	w.await(token, valid)
	w.remove(token)
	w.patch(config, `{"metadata":{"annotations":{"test":"recreate"}}}`)
	w.await(token, valid)

	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: w.namespace, Labels: map[string]string{"own": "kept"}}}
	w.create(node)
	w.patchStatus(m.core, `{"nodeRef":{"name":"`+node.Name+`"}}`)
	w.await(config, condition(bootstrapv1.JoinedCondition, bootstrapv1.ReasonJoined))
	w.awaitGone(token)
	w.await(node, HaveField("Labels", Equal(map[string]string{"own": "kept", "node-role.kubernetes.io/web": "yes"})))
	w.await(data.DeepCopy(), HaveField("ResourceVersion", data.ResourceVersion))
}

func TestTokenIsRevokedWhenTheMachineIsDeleted(t *testing.T) {
	w := newWorld(t)
	c, _ := w.joinableCluster()
	m := c.newMachine("worker")
	_, token := w.awaitData(m.startWithConfig(bootstrapv1.HawserConfigSpec{}))
	w.Expect(w.refresh(token)).To(Succeed())

	w.remove(m.core)
	w.awaitGone(token)
}

// After a move, a Machine that joined long ago has its provider ID but no nodeRef yet.
func TestSpentTokenIsNotMadeAgain(t *testing.T) {
	w := newWorld(t)
	c, _ := w.joinableCluster()
	m := c.newMachine("worker")
	m.core.Spec.ProviderID = "hawser://one"
	_, token := w.awaitData(m.startWithConfig(bootstrapv1.HawserConfigSpec{}))
	w.awaitGone(token)
}

func TestWaitingConfigSaysWhy(t *testing.T) {
	w := newWorld(t)
	c := w.workloadCluster()
	config := c.newMachine("worker").startWithConfig(bootstrapv1.HawserConfigSpec{})
	w.await(config, condition(ready, bootstrapv1.ReasonWaitingForControlPlane))
	w.patchStatus(c.core, initialized)
	w.await(config, condition(ready, bootstrapv1.ReasonSecretUnusable, "Secret main-ca"))
	c.addCA()
	w.await(config, condition(ready, bootstrapv1.ReasonDataCreated))
}

func TestConfigIsRefused(t *testing.T) {
	w := newWorld(t)
	c, _ := w.joinableCluster()
	w.create(w.secret("opaque", corev1.SecretTypeOpaque, "key", "not for hosts"), w.secret("taken", corev1.SecretTypeOpaque, "value", "someone's"))
	wrongType := c.newMachine("wrong-type").startWithConfig(bootstrapv1.HawserConfigSpec{
		Files: []bootstrapv1.File{{Path: "/etc/key", ContentFrom: &bootstrapv1.SecretKeyReference{Name: "opaque", Key: "key"}}},
	})
	plane := c.newMachine("plane").asControlPlane().startWithConfig(bootstrapv1.HawserConfigSpec{})
	taken := c.newMachine("taken").startWithConfig(bootstrapv1.HawserConfigSpec{})

	noData := HaveField("Status.DataSecretName", BeEmpty())
	w.await(wrongType, condition(ready, bootstrapv1.ReasonSecretUnusable, "/etc/key", bootstrapv1.FileSecretType), noData)
	w.await(plane, condition(ready, bootstrapv1.ReasonInvalidConfiguration, "workers only"), noData)
	w.await(taken, condition(ready, bootstrapv1.ReasonSecretUnusable, "belongs to something else"), noData)
	w.awaitGone(&corev1.Secret{ObjectMeta: w.meta("wrong-type")})
	w.awaitGone(&corev1.Secret{ObjectMeta: w.meta("plane")})
}
