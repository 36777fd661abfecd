package host

import (
	"errors"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/controllers/internal/lifecycle"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/access"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

// record copies a task's news to the status.
func record(host *infrav1.HawserHost, view taskView) {
	host.Status.Step = problem.Clip(view.step, 512)
	outcome := view.outcome
	if outcome == nil {
		forgetStale(host)
		return
	}
	host.Status.Failure = nil
	if outcome.Err != nil {
		host.Status.Failure = problem.Describe(outcome.Err)
		host.Status.Failure.Time = metav1.NewTime(view.finished).Rfc3339Copy()
	}
	if outcome.Survey != nil {
		recordSurvey(host, outcome.Survey)
	}
	if cause, ok := errors.AsType[*ssh.Error](outcome.Err); ok && cause.Reason != ssh.ReasonChecksumMismatch {
		recordUnreachable(host, host.Status.Failure)
	} else if outcome.HostKey != "" {
		lifecycle.True(host, infrav1.ReachableCondition, infrav1.ReasonReachable)
	}
	if claim := host.Spec.Claim; claim != nil && claim.State == infrav1.ClaimReserved && view.succeeded {
		host.Status.Step = "prepared, waiting for a Machine"
	}
}

// forgetStale drops what was found for an earlier spec, while the first look under this one is on its way.
func forgetStale(host *infrav1.HawserHost) {
	if host.Status.ObservedGeneration == host.Generation {
		return
	}
	if !conditions.IsFalse(host, infrav1.ReachableCondition) {
		host.Status.Failure = nil
	}
	if host.Spec.Claim == nil {
		conditions.Set(host, metav1.Condition{Type: infrav1.FitCondition, Status: metav1.ConditionUnknown, Reason: infrav1.ReasonChecking})
	}
}

func recordUnreachable(host *infrav1.HawserHost, failure *infrav1.Failure) {
	host.Status.Failure, host.Status.Step = failure, ""
	lifecycle.False(host, infrav1.ReachableCondition, failure.Reason, failure.Message())
}

func recordSurvey(host *infrav1.HawserHost, survey *access.Survey) {
	facts := survey.Facts
	host.Status.Facts = &infrav1.HostFacts{
		Hostname:     facts.Hostname,
		OS:           facts.OS,
		Kernel:       facts.Kernel,
		Architecture: facts.Architecture,
		CPUs:         facts.CPUs,
		Memory:       *resource.NewQuantity(facts.MemoryBytes, resource.BinarySI),
		Container:    facts.Container,
	}
	if survey.Address.Prefix.IsValid() {
		host.Status.NodeAddress = survey.Address.Prefix.Addr().String()
	}
	if survey.Unfit == nil {
		lifecycle.True(host, infrav1.FitCondition, infrav1.ReasonFit)
		return
	}
	failure := problem.Describe(survey.Unfit)
	lifecycle.False(host, infrav1.FitCondition, failure.Reason, failure.Message())
}

// summarize derives the phase and the Ready condition from the rest.
func summarize(host *infrav1.HawserHost) {
	status := &host.Status
	status.Phase = phaseOf(host)
	switch {
	case status.Failure != nil:
		lifecycle.NotReady(host, status.Failure.Reason, status.Failure.Message())
	case lifecycle.Deleting(host) && host.Spec.Claim != nil && !host.Spec.Claim.Ending():
		lifecycle.NotReady(host, infrav1.ReasonStillClaimed,
			"cluster "+host.Spec.Claim.Cluster+" holds the host, which is left as it is\nFix: Delete its Machine to clean the host and finish the deletion.")
	case status.Phase == infrav1.HostAvailable || status.Phase == infrav1.HostRunning:
		lifecycle.True(host, clusterv1.ReadyCondition, string(status.Phase))
	default:
		lifecycle.NotReady(host, string(status.Phase), "")
	}
}

func phaseOf(host *infrav1.HawserHost) infrav1.HostPhase {
	switch claim := host.Spec.Claim; {
	case claim != nil && claim.Ending() && host.Status.Failure != nil:
		return infrav1.HostQuarantined
	case claim != nil && claim.Ending():
		return infrav1.HostCleaning
	case conditions.IsFalse(host, infrav1.ReachableCondition):
		return infrav1.HostUnreachable
	case conditions.IsFalse(host, infrav1.FitCondition):
		return infrav1.HostUnfit
	case claim != nil && claim.State == infrav1.ClaimProvisioned:
		return infrav1.HostRunning
	case claim != nil:
		return infrav1.HostProvisioning
	case host.Spec.Maintenance:
		return infrav1.HostMaintenance
	case host.Status.Failure != nil:
		return infrav1.HostUnfit
	case conditions.IsTrue(host, infrav1.FitCondition) && len(host.Spec.HostKeys) > 0:
		return infrav1.HostAvailable
	}
	return infrav1.HostChecking
}
