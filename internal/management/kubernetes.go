package management

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
)

const startTimeout = 2 * time.Minute

// admissionConfig has kube-apiserver show a client certificate to the webhooks.
const admissionConfig = `{"apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration", "plugins": [
  {"name": "MutatingAdmissionWebhook", "configuration": %[1]s},
  {"name": "ValidatingAdmissionWebhook", "configuration": %[1]s}]}`

func (p *plane) startAPIServer(ctx context.Context, program, etcd string) (*rest.Config, error) {
	run := func(name string) string { return p.State.Path("run", name) }
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	if err := p.writeClientFiles(port); err != nil {
		return nil, err
	}
	err = p.spawn("kube-apiserver", program,
		"--bind-address="+loopback, "--secure-port="+strconv.Itoa(port),
		"--advertise-address="+loopback, "--endpoint-reconciler-type=none", "--service-cluster-ip-range=192.0.2.0/24",
		"--tls-cert-file="+run("apiserver.crt"), "--tls-private-key-file="+run("apiserver.key"),
		"--client-ca-file="+run("ca.crt"), "--anonymous-auth=false", "--authorization-mode=RBAC",
		"--etcd-servers="+etcd, "--etcd-cafile="+run("etcd-ca.crt"), "--etcd-certfile="+run("etcd.crt"), "--etcd-keyfile="+run("etcd.key"),
		"--service-account-issuer=hawser", "--service-account-key-file="+run("tokens.key"), "--service-account-signing-key-file="+run("tokens.key"),
		"--admission-control-config-file="+run("admission.json"),
		"--enable-priority-and-fairness=false", "--profiling=false")
	if err != nil {
		return nil, err
	}
	config, err := loadKubeconfig(kubeconfigFile(p.State))
	if err != nil {
		return nil, err
	}
	return config, p.await(ctx, "kube-apiserver", func(ctx context.Context) error { return probe(ctx, config) })
}

// writeClientFiles writes the administrator's kubeconfig, and what kube-apiserver needs to call the webhooks.
func (p *plane) writeClientFiles(port int) error {
	run := func(name string) string { return p.State.Path("run", name) }
	user := func(name string) *clientcmdapi.AuthInfo {
		return &clientcmdapi.AuthInfo{ClientCertificate: run(name + ".crt"), ClientKey: run(name + ".key")}
	}
	admin := clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"hawser": {Server: fmt.Sprintf("https://%s:%d", loopback, port), CertificateAuthority: run("ca.crt")}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"hawser": user("admin")},
		Contexts:       map[string]*clientcmdapi.Context{"hawser": {Cluster: "hawser", AuthInfo: "hawser"}},
		CurrentContext: "hawser",
	}
	webhooks := clientcmdapi.Config{AuthInfos: map[string]*clientcmdapi.AuthInfo{"*": user("apiserver")}}
	plugin, err := json.Marshal(map[string]string{
		"apiVersion": "apiserver.config.k8s.io/v1", "kind": "WebhookAdmissionConfiguration", "kubeConfigFile": run("webhooks.kubeconfig"),
	})
	return errors.Join(err,
		clientcmd.WriteToFile(admin, kubeconfigFile(p.State)),
		clientcmd.WriteToFile(webhooks, run("webhooks.kubeconfig")),
		os.WriteFile(run("admission.json"), fmt.Appendf(nil, admissionConfig, plugin), 0o600))
}

// startGarbageCollector runs the two built-in controllers that Cluster API relies on.
func (p *plane) startGarbageCollector(program string) error {
	return p.spawn("kube-controller-manager", program, "--kubeconfig="+kubeconfigFile(p.State),
		"--controllers=garbagecollector,namespace", "--secure-port=0", "--leader-elect=false", "--kube-api-qps=200", "--kube-api-burst=400")
}

func probe(ctx context.Context, config *rest.Config) error {
	api, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	return api.RESTClient().Get().AbsPath("/readyz").Timeout(20 * time.Second).MaxRetries(0).Do(ctx).Error()
}

// await polls until the part with the named log is ready.
func (p *plane) await(ctx context.Context, name string, ready func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(ctx context.Context) (bool, error) {
		last = ready(ctx)
		return last == nil, nil
	})
	if err != nil && ctx.Err() == nil {
		return problem.New(ReasonFailed, "See "+p.logPath(name)+".", "%s did not become ready in %s: %v", name, startTimeout, last)
	}
	return err
}

// freePort finds a port for a server that cannot be handed a listener. It looks below the range from which the kernel
// gives ports to outgoing connections, so that none of those can take it first.
func freePort() (int, error) {
	var err error
	for range 100 {
		port := 20000 + rand.IntN(10000) //nolint:gosec // A port is no secret.
		var listener net.Listener
		if listener, err = net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(port))); err == nil {
			return port, listener.Close()
		}
	}
	return 0, problem.New(ReasonFailed, "Bring the loopback interface up.", "cannot listen on %s: %v", loopback, err)
}
