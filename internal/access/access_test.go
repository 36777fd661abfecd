package access

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/artifact"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

// store is a reader with one Secret and one Machine.
type store struct {
	client.Reader
	secret  corev1.Secret
	machine clusterv1.Machine
	err     error
}

func (s *store) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if secret, ok := into.(*corev1.Secret); ok && key == client.ObjectKeyFromObject(&s.secret) {
		*secret = s.secret
	} else if machine, ok := into.(*clusterv1.Machine); ok && key == client.ObjectKeyFromObject(&s.machine) {
		*machine = s.machine
	} else {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	return s.err
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "ours", Name: name} }

func newHost() *infrav1.HawserHost {
	return &infrav1.HawserHost{ObjectMeta: named("one"), Spec: infrav1.HawserHostSpec{
		Address: "192.0.2.1", Port: 2222, User: "admin", CredentialsRef: infrav1.SecretReference{Name: "login"},
	}}
}

func TestLoginSecret(t *testing.T) {
	g := NewWithT(t)
	login := corev1.Secret{ObjectMeta: named("login"), Type: infrav1.LoginSecretType}
	g.Expect(LoginSecret(t.Context(), &store{secret: login}, newHost())).To(Equal(&login))

	for name, secret := range map[string]corev1.Secret{
		"missing":           {},
		"another type":      {ObjectMeta: named("login"), Type: corev1.SecretTypeSSHAuth},
		"another namespace": {ObjectMeta: metav1.ObjectMeta{Namespace: "theirs", Name: "login"}, Type: infrav1.LoginSecretType},
	} {
		found, err := LoginSecret(t.Context(), &store{secret: secret}, newHost())
		g.Expect(found).To(BeNil(), name)
		g.Expect(problem.Describe(err)).To(And(HaveField("Reason", infrav1.ReasonLoginSecretUnusable), HaveField("Fix", ContainSubstring(infrav1.LoginSecretType))), name)
	}

	outage := errors.New("the API is down")
	_, err := LoginSecret(t.Context(), &store{secret: login, err: outage}, newHost())
	g.Expect(err).To(BeIdenticalTo(outage))
}

func TestTarget(t *testing.T) {
	g := NewWithT(t)
	credentials := ssh.Credentials{PrivateKey: []byte("key"), Passphrase: "phrase", Password: " word\n", SudoPassword: "sudo"}
	host, secret := newHost(), &corev1.Secret{Data: SecretData(credentials)}
	host.Spec.HostKeys = []string{"ssh-ed25519 AAAA"}
	g.Expect(Target(host, secret)).To(Equal(ssh.Target{
		Address: "192.0.2.1", Port: 2222, User: "admin", HostKeys: host.Spec.HostKeys, TrustOnFirstUse: true, Credentials: credentials,
	}))

	host.Spec.HostKeyPolicy = infrav1.HostKeyStrict
	g.Expect(Target(host, secret).TrustOnFirstUse).To(BeFalse())
	g.Expect(SecretData(ssh.Credentials{Password: "word"})).To(Equal(map[string][]byte{"password": []byte("word")}))
}

func TestArtifactsFor(t *testing.T) {
	g := NewWithT(t)
	source, versions := ArtifactsFor(&infrav1.HawserCluster{Spec: infrav1.HawserClusterSpec{Artifacts: infrav1.Artifacts{
		Bundle: "b", Mirror: "m", ContainerdVersion: "c", RuncVersion: "r", CNIPluginsVersion: "p",
	}}}, "k")
	g.Expect(source).To(Equal(artifact.Source{Bundle: "b", Mirror: "m"}))
	g.Expect(versions).To(Equal(artifact.Versions{Kubernetes: "k", Containerd: "c", Runc: "r", CNIPlugins: "p"}))
}

func TestBootstrapData(t *testing.T) {
	const hash = "$6$salt$0123456789abcdef"
	g := NewWithT(t)
	reader := &store{
		machine: clusterv1.Machine{ObjectMeta: named("worker"), Spec: clusterv1.MachineSpec{Bootstrap: clusterv1.Bootstrap{DataSecretName: new("data")}}},
		secret: corev1.Secret{ObjectMeta: named("data"), Data: map[string][]byte{"value": []byte(
			"## template: jinja\n#cloud-config\nusers: [{name: ann, passwd: '" + hash + "{{ ds.meta_data.local_hostname }}'}]\n")}},
	}
	host := newHost()
	g.Expect(BootstrapSecrets(t.Context(), reader, host)).To(BeEmpty())

	host.Spec.Claim = &infrav1.HostClaim{Machine: "worker"}
	g.Expect(BootstrapPlan(t.Context(), reader, host, "192.0.2.1", false)).To(HaveField("Steps", ContainElement(HaveField("Name", "users"))))
	g.Expect(BootstrapSecrets(t.Context(), reader, host)).To(ContainElement(hash + host.Name))

	reader.secret.Data["format"] = []byte("ignition")
	_, err := BootstrapPlan(t.Context(), reader, host, "192.0.2.1", false)
	g.Expect(problem.Describe(err).Reason).To(Equal(infrav1.ReasonInvalidBootstrapData))

	reader.secret = corev1.Secret{}
	g.Expect(BootstrapPlan(t.Context(), reader, host, "192.0.2.1", false)).Error().To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	g.Expect(BootstrapSecrets(t.Context(), reader, host)).To(BeEmpty())
}
