package management

//nolint:staticcheck // The deprecated versions are needed: see oldVersions.
import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	oldaddons "sigs.k8s.io/cluster-api/api/addons/v1beta1"
	oldkubeadm "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	oldcontrolplane "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1"
	oldcore "sigs.k8s.io/cluster-api/api/core/v1beta1"
	olderipam "sigs.k8s.io/cluster-api/api/ipam/v1alpha1"
	oldipam "sigs.k8s.io/cluster-api/api/ipam/v1beta1"
	oldruntime "sigs.k8s.io/cluster-api/api/runtime/v1alpha1"
	kubeadmreconciler "sigs.k8s.io/cluster-api/bootstrap/kubeadm/reconcilers/kubeadmconfig"
	kubeadmsetup "sigs.k8s.io/cluster-api/bootstrap/kubeadm/setup"
	kubeadmadmission "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/reconcilers/kubeadmcontrolplane"
	controlplanesetup "sigs.k8s.io/cluster-api/controlplane/kubeadm/setup"
	controlplaneadmission "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	coresetup "sigs.k8s.io/cluster-api/core/setup"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
)

// These are the defaults of Cluster API's own managers.
const (
	syncPeriod                  = 10 * time.Minute
	remoteConnectionGracePeriod = 50 * time.Second
	remoteConditionsGracePeriod = 5 * time.Minute
	workloadQPS, workloadBurst  = 20, 30
)

var concurrency = controller.Options{MaxConcurrentReconciles: 10}

// oldVersions are not served, but Cluster API's webhooks do not start without them.
var oldVersions = runtime.NewSchemeBuilder(
	oldcore.AddToScheme, oldaddons.AddToScheme, oldkubeadm.AddToScheme, oldcontrolplane.AddToScheme,
	oldipam.AddToScheme, olderipam.AddToScheme, oldruntime.AddToScheme,
)

// managerCount makes the names unique under which Cluster API registers its caches for the life of the process.
var managerCount atomic.Int64

// upstream is what each of Cluster API's providers exports from its setup package, and the rest of its wiring.
type upstream struct {
	cache         func(*runtime.Scheme, string, string, time.Duration) cache.Options
	client        func() client.Options
	secrets       func(ctrl.Manager) (client.Client, error)
	clusterCache  func() clustercache.CacheOptions
	clusterClient func(string, float32, int) clustercache.ClientOptions
	add           func(ctx context.Context, manager ctrl.Manager, secrets client.Client, clusters clustercache.ClusterCache) error
}

func clusterAPIProviders() []Provider {
	return []Provider{
		upstream{
			coresetup.ManagerCacheOptions, coresetup.ManagerClientOptions, coresetup.CreateSecretCachingClient,
			coresetup.ClusterCacheCacheOptions, coresetup.ClusterCacheClientOptions, addCore,
		}.provider("core"),
		upstream{
			kubeadmsetup.ManagerCacheOptions, kubeadmsetup.ManagerClientOptions, kubeadmsetup.CreateSecretCachingClient,
			kubeadmsetup.ClusterCacheCacheOptions, kubeadmsetup.ClusterCacheClientOptions, addKubeadmBootstrap,
		}.provider("kubeadm-bootstrap"),
		upstream{
			controlplanesetup.ManagerCacheOptions, controlplanesetup.ManagerClientOptions, controlplanesetup.CreateSecretCachingClient,
			controlplanesetup.ClusterCacheCacheOptions, controlplanesetup.ClusterCacheClientOptions, addKubeadmControlPlane,
		}.provider("kubeadm-control-plane"),
	}
}

func (u upstream) provider(name string) Provider {
	return Provider{
		Configure: func(options *ctrl.Options) {
			utilruntime.Must(oldVersions.AddToScheme(options.Scheme))
			options.Cache = u.cache(options.Scheme, fmt.Sprint(name, "-", managerCount.Add(1)), "", syncPeriod)
			options.Client = u.client()
		},
		Setup: func(ctx context.Context, manager ctrl.Manager, _ string) (clustercache.ClusterCache, error) {
			secrets, err := u.secrets(manager)
			if err != nil {
				return nil, err
			}
			clusters, err := clustercache.SetupWithManager(ctx, manager, clustercache.Options{
				SecretClient: secrets, Cache: u.clusterCache(), Client: u.clusterClient(name, workloadQPS, workloadBurst),
			}, concurrency)
			if err != nil {
				return nil, err
			}
			return clusters, u.add(ctx, manager, secrets, clusters)
		},
	}
}

func addKubeadmBootstrap(ctx context.Context, manager ctrl.Manager, secrets client.Client, clusters clustercache.ClusterCache) error {
	reconciler := &kubeadmreconciler.Reconciler{
		Client: manager.GetClient(), APIReader: manager.GetAPIReader(), SecretCachingClient: secrets,
		ClusterCache: clusters, TokenTTL: kubeadmreconciler.DefaultTokenTTL,
	}
	return errors.Join(
		reconciler.SetupWithManager(ctx, manager, concurrency),
		addWebhooks(manager, &kubeadmadmission.KubeadmConfig{}, &kubeadmadmission.KubeadmConfigTemplate{}),
	)
}

func addKubeadmControlPlane(ctx context.Context, manager ctrl.Manager, secrets client.Client, clusters clustercache.ClusterCache) error {
	reconciler := &kubeadmcontrolplane.Reconciler{
		Client: manager.GetClient(), APIReader: manager.GetAPIReader(), SecretCachingClient: secrets, ClusterCache: clusters,
		EtcdDialTimeout: 10 * time.Second, EtcdCallTimeout: 15 * time.Second, EtcdLogger: zap.NewNop(),
		RemoteConditionsGracePeriod: remoteConditionsGracePeriod,
	}
	options := concurrency
	options.ReconciliationTimeout = 3 * time.Minute
	return errors.Join(
		reconciler.SetupWithManager(ctx, manager, options),
		addWebhooks(manager, &controlplaneadmission.KubeadmControlPlane{}, &controlplaneadmission.KubeadmControlPlaneTemplate{},
			&controlplaneadmission.ScaleValidator{Client: manager.GetClient()}),
	)
}

type admitter interface {
	SetupWebhookWithManager(ctrl.Manager) error
}

func addWebhooks(manager ctrl.Manager, webhooks ...admitter) error {
	for _, webhook := range webhooks {
		if err := webhook.SetupWebhookWithManager(manager); err != nil {
			return err
		}
	}
	return nil
}
