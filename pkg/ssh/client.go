package ssh

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

type limits struct {
	// dial covers TCP, handshake, login and their retries.
	dial time.Duration
	// A connection is probed every keepalive, and is dead after silence without a byte.
	keepalive, silence time.Duration
	// session covers opening a session, and again becoming root in it.
	session time.Duration
	command time.Duration
	// stall is the longest pause in an upload, and settle the time to check and sync it.
	stall, settle time.Duration
}

func defaultLimits() limits {
	return limits{
		dial:      11 * time.Second,
		keepalive: 3 * time.Second,
		silence:   11 * time.Second,
		session:   30 * time.Second,
		command:   5 * time.Minute,
		stall:     time.Minute,
		settle:    10 * time.Minute,
	}
}

// Client works on one host over one connection, which it dials when needed.
// It is safe for concurrent use.
type Client struct {
	address, user string
	credentials   Credentials
	authMethods   func() ([]ssh.AuthMethod, error)
	trust         trust
	limits        limits

	// lifetime ends when the pool lets go of the client.
	lifetime context.Context
	close    context.CancelFunc

	dials atomic.Int64
	// turn is a lock that can be given up on. It guards conn and dialErr.
	turn    chan struct{}
	conn    *connection
	dialErr error
}

func newClient(target Target, limits limits) *Client {
	credentials := target.Credentials
	credentials.PrivateKey = slices.Clone(credentials.PrivateKey)
	client := &Client{
		address:     target.endpoint(),
		user:        target.user(),
		credentials: credentials,
		authMethods: sync.OnceValues(credentials.authMethods),
		trust:       trust{pinned: slices.Clone(target.HostKeys), onFirstUse: target.TrustOnFirstUse},
		limits:      limits,
		turn:        make(chan struct{}, 1),
	}
	client.lifetime, client.close = context.WithCancel(context.Background())
	return client
}

// String returns user@address:port.
func (c *Client) String() string { return c.user + "@" + c.address }

// GoString keeps the credentials out of %#v.
func (c *Client) GoString() string { return c.String() }

// HostKey returns the key last verified or seen, or "" before any contact.
// Once a key has been trusted on first use, it is always that one.
func (c *Client) HostKey() string { return c.trust.lastKey() }

// Redact hides the client's credentials, and all that the function Redact hides.
func (c *Client) Redact(text string) string { return Redact(text, c.credentials.secrets()...) }

// bind returns a context that also ends when the client is closed.
func (c *Client) bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	closed := func() { cancel(connectionLost(c.address, errors.New("the client was closed"))) }
	if c.lifetime.Err() != nil {
		closed()
	}
	stop := context.AfterFunc(c.lifetime, closed)
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// connect returns the live connection, dialling if there is none.
func (c *Client) connect(ctx context.Context) (*connection, error) {
	dials := c.dials.Load()
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
	}
	switch {
	case ctx.Err() != nil:
		return nil, interrupted(ctx, c.address)
	case c.conn != nil && c.conn.socket.failure() == nil:
		return c.conn, nil
	case c.dialErr != nil && c.dials.Load() != dials:
		// Those who waited for a dial share its failure, rather than each sit out a deadline.
		return nil, c.dialErr
	}
	conn, err := c.dial(ctx)
	if err != nil && ctx.Err() != nil {
		return nil, interrupted(ctx, c.address)
	}
	c.conn, c.dialErr = conn, err
	c.dials.Add(1)
	if err == nil {
		go conn.maintain(c.lifetime, c.limits.keepalive)
	}
	return conn, err
}
