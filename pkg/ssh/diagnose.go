package ssh

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"
)

// endedEarly explains a session that ended with err before the script's exit status came.
func (e *exchange) endedEarly(err error) error {
	if input, ok := errors.AsType[inputError](err); ok {
		return fmt.Errorf("cannot read the input for %s: %w", e.client.address, input.error)
	}
	_, exited := errors.AsType[*ssh.ExitError](err)
	if (err != nil && !exited) || e.isRoot() {
		cause := cmp.Or(e.session.conn.socket.failure(), errors.New("the session ended"))
		return connectionLost(e.client.address, fmt.Errorf("%w, so the command's outcome is unknown", cause))
	}
	switch e.stage {
	case markNoSudo:
		return e.noRoot("sudo is not installed", "Install sudo and allow this user to use it, or log in as root.")
	case markShell:
		return e.sudoFailed()
	default:
		return e.noRoot(withOutput("the login does not start "+remoteCommand, e.noise()),
			"Use an account with a working shell, no forced command and no expired password.")
	}
}

func (e *exchange) sudoFailed() *Error {
	// Matched before redaction, which would garble it if the password were a common word.
	said := string(e.stderr.noise.kept)
	switch {
	case strings.Contains(said, "password is required"), strings.Contains(said, "authentication is required"):
		return e.noRoot("sudo needs a password and none is given",
			"Give sudoPassword, allow this user NOPASSWD in sudoers, or log in as root.")
	case strings.Contains(said, "must have a tty"):
		return e.noRoot("sudo is set to need a terminal", "Turn requiretty off for this user in sudoers.")
	default:
		return e.noRoot(withOutput("sudo failed", e.stderr.noise.redacted(e.secrets)),
			"Allow this user to run /bin/sh as root in sudoers, or log in as root.")
	}
}

func (e *exchange) startTimedOut() *Error {
	err := timedOut(withOutput(
		fmt.Sprintf("%s gave no root shell within %s", e.client, e.client.limits.session), e.noise()))
	err.Fix = "Check that neither the user's shell start-up files nor sudo wait for input or for a name lookup."
	return err
}

func (e *exchange) noRoot(cause, fix string) *Error {
	return &Error{Reason: ReasonRootUnavailable, Detail: fmt.Sprintf("%s cannot become root: %s", e.client, cause), Fix: fix}
}

func (e *exchange) noise() string {
	return e.stdout.noise.redacted(e.secrets) + "\n" + e.stderr.noise.redacted(e.secrets)
}
