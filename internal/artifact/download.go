package artifact

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

const (
	downloadAttempts = 3
	downloadDeadline = time.Hour
	maxRedirects     = 10
	maxDownloadSize  = 1 << 30
	maxChecksumSize  = 1 << 20
)

var errSilent = errors.New("the server sent nothing")

type downloader struct {
	client  *http.Client
	silence time.Duration // the longest wait for the next byte, connecting included
	backoff time.Duration
}

func newDownloader() *downloader {
	transport := &http.Transport{
		Proxy:              http.ProxyFromEnvironment,
		DisableCompression: true, // checksums are of the bytes as published
		IdleConnTimeout:    30 * time.Second,
	}
	return &downloader{
		client:  &http.Client{Transport: transport, CheckRedirect: checkRedirect},
		silence: 15 * time.Second,
		backoff: 500 * time.Millisecond,
	}
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects {
		return errors.New("too many redirects")
	}
	if via[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("redirected from https to plain http")
	}
	return nil
}

// get gives the body to consume, from the start on each attempt. Silence is not retried: it has used up the time.
func (d *downloader) get(ctx context.Context, address string, limit int64, consume func(io.Reader) error) error {
	for attempt := 1; ; attempt++ {
		err := d.try(ctx, address, limit, consume)
		if err == nil || explained(err) {
			return err
		}
		if attempt == downloadAttempts || errors.Is(err, errSilent) {
			return failure(ReasonDownloadFailed, "Check the network and HTTPS_PROXY, or use a mirror or a bundle.",
				"cannot download %s: %w", address, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(attempt) * d.backoff):
		}
	}
}

func (d *downloader) try(ctx context.Context, address string, limit int64, consume func(io.Reader) error) error {
	ctx, stop := context.WithTimeout(ctx, downloadDeadline)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(d.silence, func() { cancel(fmt.Errorf("%w for %s", errSilent, d.silence)) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return err
	}
	response, err := d.client.Do(request)
	if err != nil {
		return cause(ctx, err)
	}
	defer func() { _ = response.Body.Close() }()
	if err := checkStatus(address, response.StatusCode); err != nil {
		return err
	}
	body := &watchedBody{r: response.Body, address: address, limit: limit, alive: func() { watchdog.Reset(d.silence) }}
	return cause(ctx, consume(body))
}

// cause says why a request failed, without its URL: after a redirect that holds a signed token.
func cause(ctx context.Context, err error) error {
	var request *url.Error
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, &request):
		return request.Err
	}
	return err
}

func checkStatus(address string, code int) error {
	switch {
	case code == http.StatusOK:
		return nil
	case code == http.StatusNotFound:
		return failure(ReasonArtifactNotFound, "Check that this version is released for this architecture, and that a mirror has it.",
			"%s does not exist (HTTP 404)", address)
	case code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout:
		return fmt.Errorf("HTTP %d %s", code, http.StatusText(code))
	}
	return failure(ReasonDownloadFailed, "Check that the server and any proxy allow this download without a login.",
		"cannot download %s: HTTP %d %s", address, code, http.StatusText(code))
}

// watchedBody reports progress and refuses to go past a limit.
type watchedBody struct {
	r           io.Reader
	address     string
	limit, read int64
	alive       func()
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if n > 0 {
		b.alive()
	}
	if b.read += int64(n); b.read > b.limit {
		return 0, invalidArtifact("%s is larger than %d MiB", b.address, b.limit>>20)
	}
	return n, err
}

func invalidArtifact(format string, args ...any) error {
	return failure(ReasonArtifactInvalid, "Check that the mirror or proxy serves upstream's file unchanged.", format, args...)
}
