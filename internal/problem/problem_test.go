package problem

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/artifact"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/bootstrap"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/machine"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

func TestEveryKindOfErrorIsDescribedThroughWrapping(t *testing.T) {
	for _, c := range []struct {
		err     error
		want    infrav1.Failure
		passing bool
	}{
		{New("Own", "fix", "s%sn", "ee"), infrav1.Failure{Reason: "Own", Fix: "fix"}, false},
		{
			&machine.Error{Reason: "OnHost", Detail: "seen", Fix: "fix", Step: "step", Output: "output"},
			infrav1.Failure{Reason: "OnHost", Fix: "fix", Step: "step", Output: "output"}, false,
		},
		{&ssh.Error{Reason: ssh.ReasonUnreachable, Detail: "seen", Fix: "fix"}, infrav1.Failure{Reason: string(ssh.ReasonUnreachable), Fix: "fix"}, true},
		{&artifact.Error{Reason: "OfFile", Detail: "seen", Fix: "fix"}, infrav1.Failure{Reason: "OfFile", Fix: "fix"}, false},
		{&bootstrap.Error{Detail: "seen", Fix: "fix"}, infrav1.Failure{Reason: infrav1.ReasonInvalidBootstrapData, Fix: "fix"}, false},
		{errors.New("seen"), infrav1.Failure{Reason: infrav1.ReasonInternalError}, true},
	} {
		g, failure := NewWithT(t), Describe(fmt.Errorf("work: %w", c.err))
		c.want.Detail = "work: seen"
		g.Expect(*failure).To(Equal(c.want))
		g.Expect(Passing(failure)).To(Equal(c.passing), c.want.Reason)
	}
}

func TestAJoinTokenIsHidden(t *testing.T) {
	NewWithT(t).Expect(Describe(errors.New("join --token abcdef.0123456789abcdef")).Detail).NotTo(ContainSubstring("0123456789abcdef"))
}

func TestLongTextsFitTheAPIAndOutputKeepsItsEnd(t *testing.T) {
	g, long := NewWithT(t), "<"+strings.Repeat("é", maxText)+">"
	failure := Describe(&machine.Error{Detail: long, Fix: long, Step: long, Output: long})
	for _, text := range []string{failure.Detail, failure.Fix, failure.Output, failure.Step} {
		g.Expect(len(text)).To(BeNumerically("<=", maxText))
		g.Expect(utf8.ValidString(text)).To(BeTrue())
	}
	g.Expect(failure.Step).To(HaveLen(511))
	g.Expect(failure.Detail).To(HavePrefix("<é"))
	g.Expect(failure.Output).To(HaveSuffix("é>"))
}
