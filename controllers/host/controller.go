// Package host looks after HawserHosts. It is the only controller that reaches hosts, and does so in background tasks.
package host

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/controllers/internal/lifecycle"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/access"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
)

var kind = lifecycle.Kind{Finalizer: infrav1.HostFinalizer, Conditions: []string{infrav1.ReachableCondition, infrav1.FitCondition}}

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=hawserhosts,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=hawserhosts/status,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters;machines,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

// Reconciler does on each host what its claim calls for, and reports it.
type Reconciler struct {
	Client client.Client
	// LoginSecrets is a cache of the login Secrets.
	LoginSecrets client.Reader
	Worker       Worker

	tasks *tasks
}

// Reconcile never waits for a host: it starts or looks at the host's task, which wakes it when there is news.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	host := &infrav1.HawserHost{}
	if err := r.Client.Get(ctx, request.NamespacedName, host); err != nil {
		if apierrors.IsNotFound(err) {
			r.tasks.stop(request.NamespacedName)
			r.Worker.Forget(request.NamespacedName)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	cluster, err := lifecycle.Find[clusterv1.Cluster](ctx, r.Client, host.Namespace, clusterOf(host))
	if err != nil {
		return ctrl.Result{}, err
	}
	if annotations.HasPaused(host) || (cluster != nil && annotations.IsPaused(cluster, host)) {
		r.tasks.stop(request.NamespacedName)
	}
	return kind.Reconcile(ctx, r.Client, host, cluster, func() (ctrl.Result, error) {
		defer summarize(host)
		switch claim := host.Spec.Claim; {
		case claim == nil && lifecycle.Deleting(host):
			controllerutil.RemoveFinalizer(host, infrav1.HostFinalizer)
			return ctrl.Result{}, nil
		case claim != nil && claim.State == infrav1.ClaimCleaned:
			return ctrl.Result{}, r.free(ctx, host)
		}
		return r.work(ctx, host)
	})
}

func (r *Reconciler) work(ctx context.Context, host *infrav1.HawserHost) (ctrl.Result, error) {
	key := client.ObjectKeyFromObject(host)
	secret, err := access.LoginSecret(ctx, r.LoginSecrets, host)
	if _, unusable := errors.AsType[*problem.Error](err); unusable {
		r.tasks.stop(key)
		recordUnreachable(host, problem.Describe(err))
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}

	id := taskFor(host, secret)
	order := Order{Action: id.action, Host: host.DeepCopy(), Target: access.Target(host, secret)}
	view := r.tasks.ensure(key, id, func(ctx context.Context, observer Observer) Outcome { return r.Worker.Do(ctx, order, observer) })
	record(host, view)
	if view.outcome != nil {
		err = r.advance(ctx, host, id.action, view)
	}
	return ctrl.Result{RequeueAfter: view.nextRun}, err
}

// taskFor names the work that a host needs now.
func taskFor(host *infrav1.HawserHost, secret *corev1.Secret) taskID {
	id := taskID{action: Check, login: loginVersion(host, secret)}
	claim := host.Spec.Claim
	// Nothing is changed on a host before its key is pinned.
	if claim == nil || len(host.Spec.HostKeys) == 0 {
		id.generation = host.Generation
		return id
	}
	id.token = claim.Token
	switch claim.State {
	case infrav1.ClaimReserved:
		id.action = Prepare
	case infrav1.ClaimBound, infrav1.ClaimFailed:
		id.action = Provision
	case infrav1.ClaimReleasing:
		id.action = Clean
	}
	return id
}

func loginVersion(host *infrav1.HawserHost, secret *corev1.Secret) string {
	spec := host.Spec
	return fmt.Sprintln(host.UID, spec.Address, spec.Port, spec.User, spec.HostKeys, spec.NodeAddress, secret.UID, secret.ResourceVersion)
}

func clusterOf(host *infrav1.HawserHost) string {
	if host.Spec.Claim == nil {
		return ""
	}
	return host.Spec.Claim.Cluster
}
