package host

import (
	"context"
	"errors"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/controllers/internal/lifecycle"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/machine"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

// advance writes to the spec what must outlast the status: the pinned key and the state of the claim.
func (r *Reconciler) advance(ctx context.Context, host *infrav1.HawserHost, action Action, view taskView) error {
	outcome := view.outcome
	if len(host.Spec.HostKeys) == 0 && outcome.HostKey != "" {
		saved, err := lifecycle.EditChecked(ctx, r.Client, host, func(host *infrav1.HawserHost) { host.Spec.HostKeys = []string{outcome.HostKey} })
		if saved {
			ctrl.LoggerFrom(ctx).Info("Pinned the host key on first contact", "fingerprint", ssh.Fingerprint(outcome.HostKey))
		}
		return err
	}
	if view.running || action == Check {
		return nil
	}
	if next := nextState(host.Spec.Claim.State, outcome); next != host.Spec.Claim.State {
		return lifecycle.SetClaimState(ctx, r.Client, host, next)
	}
	return nil
}

func nextState(state infrav1.ClaimState, outcome *Outcome) infrav1.ClaimState {
	failure, onHost := errors.AsType[*machine.Error](outcome.Err)
	switch {
	case state == infrav1.ClaimReleasing && outcome.Err == nil:
		return infrav1.ClaimCleaned
	case outcome.Refused && state != infrav1.ClaimFailed:
		return infrav1.ClaimReleasing
	case state == infrav1.ClaimBound && outcome.Err == nil:
		return infrav1.ClaimProvisioned
	case state == infrav1.ClaimBound && onHost && failure.Final:
		return infrav1.ClaimFailed
	}
	return state
}

// free ends the claim on a cleaned host, once its old Machine can no longer delete a new Node of the same name.
func (r *Reconciler) free(ctx context.Context, host *infrav1.HawserHost) error {
	host.Status.Failure, host.Status.Step = nil, ""
	owner, err := lifecycle.Find[clusterv1.Machine](ctx, r.Client, host.Namespace, host.Spec.Claim.Machine)
	if err != nil {
		return err
	}
	if owner != nil && (lifecycle.Deleting(owner) || owner.Spec.ProviderID == host.ProviderID()) {
		host.Status.Step = "waiting for Machine " + owner.Name + " to go"
		return nil
	}
	_, err = lifecycle.EditChecked(ctx, r.Client, host, func(host *infrav1.HawserHost) { host.Spec.Claim = nil })
	return err
}
