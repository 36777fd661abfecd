// Package problem gives every error the one form that conditions and the command line show: a reason, a detail and a fix.
package problem

import (
	"errors"
	"fmt"
	"strings"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/artifact"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/bootstrap"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/machine"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

// maxText is the API's limit on a failure's texts.
const maxText = 4096

// Error is a failure that arises above the packages with errors of their own.
type Error struct {
	Reason, Detail, Fix string
}

func (e *Error) Error() string { return e.Detail }

// New returns an *Error with a formatted detail.
func New(reason, fix, format string, args ...any) error {
	return &Error{Reason: reason, Detail: fmt.Sprintf(format, args...), Fix: fix}
}

// Describe returns what there is to say about an error.
func Describe(err error) *infrav1.Failure {
	failure := &infrav1.Failure{Reason: infrav1.ReasonInternalError, Detail: Clip(ssh.Redact(err.Error()), maxText)}
	if e, ok := errors.AsType[*Error](err); ok {
		failure.Reason, failure.Fix = e.Reason, e.Fix
	} else if e, ok := errors.AsType[*machine.Error](err); ok {
		failure.Reason, failure.Fix, failure.Step, failure.Output = string(e.Reason), e.Fix, Clip(e.Step, 512), clipStart(e.Output)
	} else if e, ok := errors.AsType[*ssh.Error](err); ok {
		failure.Reason, failure.Fix = string(e.Reason), e.Fix
	} else if e, ok := errors.AsType[*artifact.Error](err); ok {
		failure.Reason, failure.Fix = e.Reason, e.Fix
	} else if e, ok := errors.AsType[*bootstrap.Error](err); ok {
		failure.Reason, failure.Fix = infrav1.ReasonInvalidBootstrapData, e.Fix
	}
	failure.Fix = Clip(failure.Fix, maxText)
	return failure
}

// Passing reports whether a failure may well go away by itself, as it does when a host reboots.
func Passing(failure *infrav1.Failure) bool {
	switch failure.Reason {
	case string(ssh.ReasonUnreachable), string(ssh.ReasonConnectionLost), string(ssh.ReasonTimeout),
		infrav1.ReasonInternalError, infrav1.ReasonWaitingForCluster:
		return true
	}
	return false
}

// Clip shortens text to at most limit bytes of valid UTF-8.
func Clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// clipStart keeps the end of some output, which is where the cause is.
func clipStart(output string) string {
	return strings.ToValidUTF8(output[max(len(output)-maxText, 0):], "")
}
