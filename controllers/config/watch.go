package config

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/predicates"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	bootstrapv1 "github.com/hawser-sh/cluster-api-provider-hawser/api/bootstrap/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/controllers/internal/lifecycle"
)

// SetupWithManager adds the controller to a manager.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager, options controller.Options, watchFilter string) error {
	ofCluster := func(ctx context.Context, cluster client.Object) []ctrl.Request {
		return lifecycle.RequestAll(ctx, r.Client, cluster, &bootstrapv1.HawserConfigList{},
			client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.GetName()}, lifecycle.Filtered(watchFilter))
	}
	ofMachine := func(_ context.Context, machine client.Object) []ctrl.Request {
		if ref := machine.(*clusterv1.Machine).Spec.Bootstrap.ConfigRef; ref.Kind == "HawserConfig" {
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: machine.GetNamespace(), Name: ref.Name}}}
		}
		return nil
	}
	scheme, log := manager.GetScheme(), manager.GetLogger()
	filter := builder.WithPredicates(predicates.ResourceHasFilterLabel(scheme, log, watchFilter))
	return ctrl.NewControllerManagedBy(manager).
		WithOptions(options).
		For(&bootstrapv1.HawserConfig{}, filter).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(ofMachine), filter).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(ofCluster),
			builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicates.ClusterControlPlaneInitialized(scheme, log)))).
		WatchesRawSource(r.Clusters.GetClusterSource("hawserconfig", ofCluster)).
		Complete(r)
}
