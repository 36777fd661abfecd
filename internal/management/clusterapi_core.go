package management

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterresourceset"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterresourcesetbinding"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinehealthcheck"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	"sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// addCore adds the core controllers that are on by default, less MachinePool's, which no provider here implements.
func addCore(ctx context.Context, manager ctrl.Manager, _ client.Client, clusters clustercache.ClusterCache) error {
	// ClusterResourceSets watch the metadata of every Secret, and the manager's own cache has only some.
	allSecrets, err := cache.New(manager.GetConfig(), cache.Options{
		Scheme: manager.GetScheme(), Mapper: manager.GetRESTMapper(), HTTPClient: manager.GetHTTPClient(),
	})
	if err != nil {
		return err
	}
	c, live := manager.GetClient(), manager.GetAPIReader()
	return errors.Join(
		manager.Add(allSecrets),
		index.AddDefaultIndexes(ctx, manager),
		(&cluster.Reconciler{Client: c, APIReader: live, ClusterCache: clusters, RemoteConnectionGracePeriod: remoteConnectionGracePeriod}).
			SetupWithManager(ctx, manager, concurrency),
		(&machine.Reconciler{Client: c, APIReader: live, ClusterCache: clusters, RemoteConditionsGracePeriod: remoteConditionsGracePeriod}).
			SetupWithManager(ctx, manager, concurrency),
		(&machineset.Reconciler{Client: c, APIReader: live, ClusterCache: clusters, PreflightChecks: sets.New(clusterv1.MachineSetPreflightCheckAll)}).
			SetupWithManager(ctx, manager, concurrency),
		(&machinedeployment.Reconciler{Client: c, APIReader: live}).SetupWithManager(ctx, manager, concurrency),
		(&machinehealthcheck.Reconciler{Client: c, ClusterCache: clusters}).SetupWithManager(ctx, manager, concurrency),
		(&clusterresourceset.Reconciler{Client: c, ClusterCache: clusters}).SetupWithManager(ctx, manager, concurrency, allSecrets),
		(&clusterresourcesetbinding.Reconciler{Client: c}).SetupWithManager(ctx, manager, concurrency),
		addWebhooks(manager,
			&admission.Cluster{Client: c, ClusterCacheReader: clusters}, &admission.ClusterClass{Client: c},
			&admission.Machine{}, &admission.MachineSet{}, &admission.MachineDeployment{}, &admission.MachinePool{},
			&admission.MachineDrainRule{}, &admission.MachineHealthCheck{},
			&admission.ClusterResourceSet{}, &admission.ClusterResourceSetBinding{},
			&admission.ExtensionConfig{}, &admission.IPAddress{Client: live}, &admission.IPAddressClaim{}),
	)
}
