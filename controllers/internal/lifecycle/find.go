package lifecycle

import (
	"context"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
)

// Find reads the named object. It returns nil, and no error, when there is none.
func Find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, namespace, name string) (P, error) {
	if name == "" {
		return nil, nil
	}
	object := P(new(T))
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// OwnerName is the name of an object's owner of one of Cluster API's core kinds, or "".
func OwnerName(object client.Object, kind string) string {
	for _, owner := range object.GetOwnerReferences() {
		if group, _, _ := strings.Cut(owner.APIVersion, "/"); owner.Kind == kind && group == clusterv1.GroupVersion.Group {
			return owner.Name
		}
	}
	return ""
}

// Refers reports whether a reference is to the given kind of Hawser's infrastructure group.
func Refers(ref clusterv1.ContractVersionedObjectReference, kind string) bool {
	return ref.Kind == kind && ref.APIGroup == infrav1.GroupVersion.Group
}

// InfrastructureOf returns a Cluster's HawserCluster, or nil.
func InfrastructureOf(ctx context.Context, reader client.Reader, cluster *clusterv1.Cluster) (*infrav1.HawserCluster, error) {
	if cluster == nil || !Refers(cluster.Spec.InfrastructureRef, "HawserCluster") {
		return nil, nil
	}
	return Find[infrav1.HawserCluster](ctx, reader, cluster.Namespace, cluster.Spec.InfrastructureRef.Name)
}

// MachineAndCluster returns the Machine that owns an object, and their Cluster. Either may be nil.
func MachineAndCluster(ctx context.Context, reader client.Reader, object client.Object) (*clusterv1.Machine, *clusterv1.Cluster, error) {
	machine, err := Find[clusterv1.Machine](ctx, reader, object.GetNamespace(), OwnerName(object, "Machine"))
	if err != nil {
		return nil, nil, err
	}
	name := object.GetLabels()[clusterv1.ClusterNameLabel]
	if machine != nil {
		name = machine.Spec.ClusterName
	}
	cluster, err := Find[clusterv1.Cluster](ctx, reader, object.GetNamespace(), name)
	return machine, cluster, err
}
