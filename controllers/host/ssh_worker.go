package host

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/access"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/artifact"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/machine"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

var errClaimMovedOn = errors.New("the claim changed before the work began")

// SSHWorker carries out orders over SSH.
type SSHWorker struct {
	// Reader must not be a cache: what it returns decides what is done to a host.
	Reader    client.Reader
	Pool      *ssh.Pool
	Artifacts *artifact.Store
}

// Forget closes the connection to a host.
func (w *SSHWorker) Forget(host client.ObjectKey) { w.Pool.Drop(host.String()) }

// Do looks at the host, and then does what the order says.
func (w *SSHWorker) Do(ctx context.Context, order Order, observer Observer) Outcome {
	remote := w.Pool.Client(client.ObjectKeyFromObject(order.Host).String(), order.Target)
	survey, err := access.Look(ctx, remote, order.Host)
	if err != nil {
		return Outcome{Err: err}
	}
	outcome := Outcome{HostKey: remote.HostKey(), Survey: survey}
	if order.Action == Check {
		outcome.Err = survey.Unfit
		return outcome
	}
	claim := order.Host.Spec.Claim
	if survey.Unfit != nil && order.Action != Clean {
		outcome.Err, outcome.Refused = survey.Unfit, survey.Facts.CheckHeld(claim.Token) != nil
		return outcome
	}
	if claim.State != infrav1.ClaimFailed {
		observer.Reached(outcome)
	}
	outcome.Err = w.change(ctx, order, survey, &machine.Host{Remote: remote, Token: claim.Token, Progress: observer.Step})
	return outcome
}

func (w *SSHWorker) change(ctx context.Context, order Order, survey *access.Survey, node *machine.Host) error {
	if err := w.confirm(ctx, order.Host); err != nil {
		return err
	}
	if order.Action == Clean {
		return node.Clean(ctx)
	}
	begun, err := node.BootstrapBegun(ctx)
	if err != nil {
		return err
	}
	if !begun {
		setup, err := w.setup(ctx, order.Host, survey, node.Progress)
		if err != nil {
			return err
		}
		if err := node.Prepare(ctx, setup); err != nil {
			return err
		}
	}
	if order.Action == Prepare {
		return nil
	}
	plan, err := access.BootstrapPlan(ctx, w.Reader, order.Host, survey.Address.Prefix.Addr().String(), survey.Facts.Container)
	if err != nil {
		return err
	}
	return node.Bootstrap(ctx, plan)
}

// confirm makes sure that the order does not come from a stale cache.
func (w *SSHWorker) confirm(ctx context.Context, cached *infrav1.HawserHost) error {
	live := &infrav1.HawserHost{}
	if err := w.Reader.Get(ctx, client.ObjectKeyFromObject(cached), live); err != nil {
		return err
	}
	if claim := live.Spec.Claim; claim == nil || claim.Token != cached.Spec.Claim.Token || claim.Ending() != cached.Spec.Claim.Ending() {
		return errClaimMovedOn
	}
	return nil
}
