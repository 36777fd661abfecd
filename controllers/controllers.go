// Package controllers adds Hawser's controllers to a manager.
package controllers

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/controllers/cluster"
	"github.com/hawser-sh/cluster-api-provider-hawser/controllers/config"
	"github.com/hawser-sh/cluster-api-provider-hawser/controllers/host"
	"github.com/hawser-sh/cluster-api-provider-hawser/controllers/machine"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/artifact"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

// queueOptions cap the wait after an error, since no watch sees a Secret other than a login being corrected.
func queueOptions() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: 10,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](5*time.Millisecond, 30*time.Second),
	}
}

// Configure sets the cache and client options that the controllers rely on. Of all Secrets, only logins are cached.
func Configure(options *ctrl.Options) {
	options.Cache.DefaultTransform = cache.TransformStripManagedFields()
	options.Cache.ByObject = map[client.Object]cache.ByObject{
		&corev1.Secret{}: {Field: fields.OneTermEqualSelector("type", infrav1.LoginSecretType)},
	}
	options.Client.Cache = &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}
}

// NewSSHWorker returns the worker that reaches real hosts, with its cache of artifacts in a folder. Its connections
// close when ctx ends.
func NewSSHWorker(ctx context.Context, manager ctrl.Manager, artifactDir string) host.Worker {
	pool := ssh.NewPool()
	context.AfterFunc(ctx, pool.Close)
	return &host.SSHWorker{Reader: manager.GetAPIReader(), Pool: pool, Artifacts: artifact.NewStore(artifactDir)}
}

// AddInfrastructure adds the controllers of HawserHost, HawserCluster and HawserMachine.
func AddInfrastructure(ctx context.Context, manager ctrl.Manager, worker host.Worker, watchFilter string) error {
	c := manager.GetClient()
	return errors.Join(
		(&host.Reconciler{Client: c, LoginSecrets: manager.GetCache(), Worker: worker}).SetupWithManager(ctx, manager, queueOptions(), watchFilter),
		(&cluster.Reconciler{Client: c, APIReader: manager.GetAPIReader()}).SetupWithManager(manager, queueOptions(), watchFilter),
		(&machine.Reconciler{Client: c, APIReader: manager.GetAPIReader()}).SetupWithManager(ctx, manager, queueOptions(), watchFilter),
	)
}

// AddBootstrap adds the controller of HawserConfig, and returns its connections to workload clusters.
func AddBootstrap(ctx context.Context, manager ctrl.Manager, watchFilter string) (clustercache.ClusterCache, error) {
	clusters, err := clustercache.SetupWithManager(ctx, manager, clustercache.Options{
		SecretClient:     manager.GetAPIReader(),
		WatchFilterValue: watchFilter,
		Client: clustercache.ClientOptions{
			UserAgent: "hawser",
			Cache:     clustercache.ClientCacheOptions{DisableFor: []client.Object{&corev1.Secret{}, &corev1.Node{}}},
		},
	}, queueOptions())
	if err != nil {
		return nil, err
	}
	return clusters, (&config.Reconciler{Client: manager.GetClient(), Clusters: clusters}).SetupWithManager(manager, queueOptions(), watchFilter)
}

// AddAll adds the controllers of both providers, working over SSH.
func AddAll(ctx context.Context, manager ctrl.Manager, artifactDir string) (clustercache.ClusterCache, error) {
	if err := AddInfrastructure(ctx, manager, NewSSHWorker(ctx, manager, artifactDir), ""); err != nil {
		return nil, err
	}
	return AddBootstrap(ctx, manager, "")
}
