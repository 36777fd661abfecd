package machine

import (
	"fmt"
	"regexp"
	"strings"
)

type jobPhase string

const (
	jobAbsent   jobPhase = "absent"
	jobWaiting  jobPhase = "waiting" // The runner has gone between two steps.
	jobRunning  jobPhase = "running"
	jobFailed   jobPhase = "failed"
	jobFinished jobPhase = "finished"
)

// jobState describes the first step of a job that has not succeeded.
type jobState struct {
	line                   string
	phase                  jobPhase
	step, status, progress string
}

var stepState = regexp.MustCompile(`^(waiting|running|failed|interrupted) ([a-z0-9-]+) (-|[0-9]{1,3}) ([^\n]*)$`)

func parseJobState(output string) (jobState, error) {
	line := strings.TrimSuffix(output, "\n")
	if phase := jobPhase(line); phase == jobAbsent || phase == jobFinished {
		return jobState{line: line, phase: phase}, nil
	}
	match := stepState.FindStringSubmatch(line)
	if match == nil {
		return jobState{}, fmt.Errorf("the journal gave %d bytes that are not the state of a job", len(line))
	}
	return jobState{line: line, phase: jobPhase(match[1]), step: match[2], status: match[3], progress: match[4]}, nil
}
