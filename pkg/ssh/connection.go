package ssh

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

var errSilent = errors.New("the host stopped answering")

// socket fails once the host has been silent for too long. Any byte counts as life,
// so a keepalive that queues behind an upload does no harm.
type socket struct {
	net.Conn
	silence time.Duration
	cause   atomic.Pointer[error]
}

func (s *socket) Read(p []byte) (int, error) {
	_ = s.SetReadDeadline(time.Now().Add(s.silence))
	n, err := s.Conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = errSilent
	}
	if err != nil {
		s.fail(err)
	}
	return n, err
}

// fail closes the socket, which frees everything that waits on it, and keeps the first cause.
func (s *socket) fail(cause error) {
	s.cause.CompareAndSwap(nil, &cause)
	_ = s.Close()
}

func (s *socket) failure() error {
	if cause := s.cause.Load(); cause != nil {
		return *cause
	}
	return nil
}

type connection struct {
	client   *ssh.Client
	socket   *socket
	sessions atomic.Int32
}

// maintain sends keepalives until the connection fails, and closes it when lifetime ends.
func (c *connection) maintain(lifetime context.Context, interval time.Duration) {
	stop := context.AfterFunc(lifetime, func() { c.socket.fail(net.ErrClosed) })
	defer stop()
	for {
		select {
		case <-lifetime.Done():
			c.socket.fail(net.ErrClosed)
			return
		case <-time.After(interval):
		}
		if _, _, err := c.client.SendRequest("keepalive@openssh.com", true, nil); err != nil {
			c.socket.fail(err)
			return
		}
	}
}

type session struct {
	*ssh.Session
	conn *connection
}

// release does not wait, since closing is a write that a frozen link would block.
func (s *session) release() {
	go func() {
		_ = s.Close()
		s.conn.sessions.Add(-1)
	}()
}

// openSession dials again if the pooled connection turns out to be dead: nothing has run yet.
func (c *Client) openSession(ctx context.Context) (*session, error) {
	for redialled := false; ; redialled = true {
		conn, err := c.connect(ctx)
		if err != nil {
			return nil, err
		}
		opened, err := conn.awaitSession(ctx, c.limits.session)
		if err == nil {
			return opened, nil
		}
		if ctx.Err() != nil {
			return nil, interrupted(ctx, c.address)
		}
		conn.socket.fail(err)
		cause := conn.socket.failure()
		if redialled || !hungUp(err) || errors.Is(cause, errSilent) {
			return nil, connectionLost(c.address, cause)
		}
	}
}

// awaitSession takes turns with other sessions when the host refuses one more (MaxSessions).
func (c *connection) awaitSession(ctx context.Context, limit time.Duration) (*session, error) {
	deadline := time.Now().Add(limit)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		opened, err := c.trySession(ctx, limit)
		refusal, refused := errors.AsType[*ssh.OpenChannelError](err)
		switch {
		case !refused:
			return opened, err
		case c.sessions.Load() > 0:
			deadline = time.Now().Add(limit)
		case time.Now().After(deadline):
			return nil, fmt.Errorf("sshd refuses to open a session (%s)", refusal.Reason)
		}
		if !sleep(ctx, pause) {
			return nil, ctx.Err()
		}
	}
}

func (c *connection) trySession(ctx context.Context, limit time.Duration) (*session, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no session was opened within %s", limit))
	defer cancel()
	opened, failed := make(chan *session), make(chan error, 1)
	go func() {
		raw, err := c.client.NewSession()
		if err != nil {
			if _, refused := errors.AsType[*ssh.OpenChannelError](err); !refused {
				// The library has no one error for a connection that died meanwhile.
				err = fmt.Errorf("%w: %w", net.ErrClosed, err)
			}
			failed <- err
			return
		}
		c.sessions.Add(1)
		s := &session{Session: raw, conn: c}
		select {
		case opened <- s:
		case <-ctx.Done():
			s.release()
		}
	}()
	select {
	case s := <-opened:
		return s, nil
	case err := <-failed:
		return nil, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
