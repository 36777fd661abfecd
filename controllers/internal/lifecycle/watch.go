package lifecycle

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// RequestAll asks for every object that a list in the namespace of another finds.
func RequestAll(ctx context.Context, reader client.Reader, neighbour client.Object, list client.ObjectList, options ...client.ListOption) []ctrl.Request {
	options = append(options, client.InNamespace(neighbour.GetNamespace()), client.UnsafeDisableDeepCopy)
	var requests []ctrl.Request
	err := reader.List(ctx, list, options...)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(item.(client.Object))})
			return nil
		})
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list the objects that an event concerns")
	}
	return requests
}

// Filtered limits a list to the objects that a manager's --watch-filter lets through.
func Filtered(watchFilter string) client.ListOption {
	if watchFilter == "" {
		return &client.ListOptions{}
	}
	return client.MatchingLabels{clusterv1.WatchLabel: watchFilter}
}
