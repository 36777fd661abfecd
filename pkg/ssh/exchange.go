package ssh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
)

// exchange is the conversation of one Run. Its state belongs to the calling goroutine;
// whatever can block on the network happens in others, which report through channels.
type exchange struct {
	client  *Client
	session *session
	command Command
	token   token
	secrets []string

	stdout, stderr stream
	// stage is the last mark before the script's output.
	stage        string
	sentPassword bool

	// input has room for all there is to send: launcher, password, script and stdin.
	input  chan io.Reader
	output chan chunk
	failed chan error
}

type chunk struct {
	stream *stream
	bytes  []byte
}

func newExchange(client *Client, s *session, command Command, t token, stderr io.Writer) *exchange {
	e := &exchange{
		client: client, session: s, command: command, token: t,
		secrets: slices.Concat(client.credentials.secrets(), command.Secrets),
		input:   make(chan io.Reader, 4),
		output:  make(chan chunk),
		failed:  make(chan error, 2),
	}
	e.stdout = stream{prefix: []byte(t.markPrefix()), data: command.Stdout, onMark: e.advance}
	e.stderr = stream{prefix: []byte(t.markPrefix()), data: stderr, onMark: func(string) {}}
	return e
}

func (e *exchange) run(ctx context.Context) error {
	defer e.session.release()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := e.start(ctx); err != nil {
		return connectionLost(e.client.address, err)
	}
	e.input <- strings.NewReader(e.token.launcher(len(e.command.Script), e.client.credentials.sudoPassword() != ""))
	rootDeadline := time.After(e.client.limits.session)
	for !e.stdout.ended || !e.stderr.ended {
		select {
		case next := <-e.output:
			if err := next.stream.feed(next.bytes); err != nil {
				return fmt.Errorf("cannot take the output of a command on %s: %w", e.client.address, err)
			}
			if err := e.answerSudo(); err != nil {
				return err
			}
		case err := <-e.failed:
			return e.endedEarly(err)
		case <-rootDeadline:
			if !e.isRoot() {
				return e.startTimedOut()
			}
		case <-ctx.Done():
			return interrupted(ctx, e.client.address)
		}
	}
	return nil
}

func (e *exchange) start(ctx context.Context) error {
	stdin, inErr := e.session.StdinPipe()
	stdout, outErr := e.session.StdoutPipe()
	stderr, errErr := e.session.StderrPipe()
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		return err
	}
	go func() {
		if err := e.session.Start(remoteCommand); err != nil {
			e.failed <- err
			return
		}
		go e.send(ctx, stdin)
		var readers sync.WaitGroup
		readers.Go(func() { e.receive(ctx, &e.stdout, stdout) })
		readers.Go(func() { e.receive(ctx, &e.stderr, stderr) })
		readers.Wait()
		e.failed <- e.session.Wait()
	}()
	return nil
}

func (e *exchange) receive(ctx context.Context, to *stream, from io.Reader) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if n > 0 {
			select {
			case e.output <- chunk{stream: to, bytes: bytes.Clone(buffer[:n])}:
			case <-ctx.Done():
				return
			}
		}
		if err != nil {
			return
		}
	}
}

// inputError is a failure of the caller's Stdin, rather than of the host.
type inputError struct{ error }

// send leaves failed writes unreported: a script need not read its input,
// and a lost connection shows in the output.
func (e *exchange) send(ctx context.Context, to io.WriteCloser) {
	buffer := make([]byte, 128<<10)
	for {
		var from io.Reader
		select {
		case from = <-e.input:
		case <-ctx.Done():
			return
		}
		if from == nil {
			_ = to.Close()
			return
		}
		for ctx.Err() == nil {
			n, err := from.Read(buffer)
			if _, writeErr := to.Write(buffer[:n]); writeErr != nil {
				return
			}
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				e.failed <- inputError{err}
				return
			}
		}
	}
}

// advance sends what the host has just become ready for.
func (e *exchange) advance(word string) {
	switch {
	case e.stage == "" && word == markShell, e.stage == markShell && word == markNoSudo:
	case e.stage == markShell && word == markRoot:
		e.input <- strings.NewReader(e.command.Script)
	case e.stage == markRoot && word == markBegin:
		if e.command.Stdin != nil {
			e.input <- e.command.Stdin
		}
		close(e.input)
	default:
		return
	}
	e.stage = word
}

func (e *exchange) isRoot() bool { return e.stage == markRoot || e.stage == markBegin }

// answerSudo sends the password only when sudo asks, and only once.
func (e *exchange) answerSudo() error {
	if e.stage != markShell || !bytes.Contains(e.stderr.noise.kept, []byte(e.token.sudoPrompt())) {
		return nil
	}
	if e.sentPassword {
		return e.noRoot("sudo refused the password", "Give this user's password as sudoPassword.")
	}
	e.sentPassword = true
	e.stderr.noise = tail{}
	e.input <- strings.NewReader(e.client.credentials.sudoPassword() + "\n")
	return nil
}
