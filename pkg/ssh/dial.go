package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"
)

// errDropped marks a hang-up before the host showed its key, as sshd does past MaxStartups.
var errDropped = errors.New("the connection was closed before the SSH handshake")

func (c *Client) dial(ctx context.Context) (*connection, error) {
	methods, err := c.authMethods()
	if err != nil {
		return nil, err
	}
	expected, err := c.trust.expected()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.limits.dial)
	defer cancel()
	// The library's default ciphers begin with AES-GCM, the fastest on most hosts.
	config := ssh.ClientConfig{User: c.user, Auth: methods, HostKeyAlgorithms: hostKeyAlgorithms(expected)}
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		conn, err := c.handshake(ctx, config)
		if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok && mismatch.What == "host key" && len(expected) > 0 {
			// The host has no key of a pinned type. Ask for any, which cannot pass, to name it.
			config.HostKeyAlgorithms = hostKeyAlgorithms(nil)
			conn, err = c.handshake(ctx, config)
		}
		if err == nil {
			return conn, nil
		}
		if !errors.Is(err, errDropped) || !sleep(ctx, pause) {
			return nil, c.dialError(err)
		}
	}
}

func (c *Client) handshake(ctx context.Context, config ssh.ClientConfig) (*connection, error) {
	tcp, err := new(net.Dialer).DialContext(ctx, "tcp", c.address)
	if err != nil {
		return nil, err
	}
	sock := &socket{Conn: tcp, silence: c.limits.silence}
	stop := context.AfterFunc(ctx, func() { sock.fail(ctx.Err()) })
	var verified atomic.Bool
	config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
		err := c.trust.verify(c.address, key)
		verified.Store(err == nil)
		return err
	}
	conn, channels, requests, err := ssh.NewClientConn(sock, c.address, &config)
	switch {
	case !stop():
		return nil, ctx.Err()
	case err == nil:
		return &connection{client: ssh.NewClient(conn, channels, requests), socket: sock}, nil
	case !verified.Load() && hungUp(err):
		return nil, errDropped
	case verified.Load() && !hungUp(err) && !errors.Is(err, errSilent):
		return nil, c.loginRefused(err)
	default:
		return nil, err
	}
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func (c *Client) loginRefused(err error) *Error {
	var offered []string
	if len(c.credentials.PrivateKey) > 0 {
		offered = append(offered, "the private key")
	}
	if c.credentials.Password != "" {
		offered = append(offered, "the password")
	}
	detail := fmt.Sprintf("%s refused the login of %q with %s", c.address, c.user, strings.Join(offered, " and "))
	if !strings.Contains(err.Error(), "unable to authenticate") {
		detail = withOutput(detail, c.Redact(err.Error()))
	}
	return &Error{
		Reason: ReasonLoginRefused,
		Detail: detail,
		Fix: "Check the user name, that the key is in that user's authorized_keys or the password is right, " +
			"and that sshd allows this user and kind of login.",
	}
}

func (c *Client) dialError(err error) *Error {
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	cause := err
	if op, ok := errors.AsType[*net.OpError](err); ok {
		cause = op.Err
	}
	fix := "Check the address and port, that the host is up and runs sshd, and that no firewall is in the way."
	switch {
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, errSilent):
		cause = fmt.Errorf("no SSH login within %s", c.limits.dial)
	case errors.Is(err, errDropped):
		fix = "Check that this is sshd's port, and look in sshd's log for MaxStartups, penalties or a ban of this address."
	}
	return &Error{
		Reason: ReasonUnreachable,
		Detail: withOutput("cannot reach "+c.address, c.Redact(cause.Error())),
		Fix:    fix,
		Err:    err,
	}
}

// sleep waits for about pause, with jitter, and tells whether ctx still lasts.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause/2 + rand.N(pause)): //nolint:gosec // Jitter needs no secrecy.
		return true
	case <-ctx.Done():
		return false
	}
}
