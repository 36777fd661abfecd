package management

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hawser-sh/cluster-api-provider-hawser/controllers"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/artifact"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/state"
)

const (
	// With these set, the test binary is another command, which serves a state folder.
	folderVariable, mirrorVariable = "MANAGEMENT_TEST_FOLDER", "MANAGEMENT_TEST_MIRROR"
	// oddName is every state folder's, so that every test shows that paths stay text.
	oddName  = `st ate,='"$HOME" %s #é:\`
	patience = 2 * time.Minute
)

var (
	mirror, scratch string
	// shared is the one plane of the tests that do not end theirs.
	shared *server
)

func TestMain(m *testing.M) {
	SilenceLibraries()
	SetDefaultEventuallyTimeout(patience)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	run := func() error { return runTests(m) }
	if folder := os.Getenv(folderVariable); folder != "" {
		mirror, run = os.Getenv(mirrorVariable), func() error { return serveUntilEndOfInput(state.Folder(folder)) }
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) (err error) {
	tools := map[string]string{}
	for folder, names := range map[string][]string{
		"kubernetes-" + artifact.DefaultKubernetesVersion: {"kube-apiserver", "kube-controller-manager"},
		"capi": {"core-components.yaml", "bootstrap-components.yaml", "control-plane-components.yaml"},
	} {
		for _, name := range names {
			tools[name] = filepath.Join("..", "..", "out", "tools", folder, name)
			if _, err := os.Stat(tools[name]); err != nil {
				return fmt.Errorf("these tests run a real management plane, so run `make test-tools` first: %w", err)
			}
		}
	}
	site := httptest.NewServer(serveTools(tools))
	defer site.Close()
	mirror = site.URL
	if scratch, err = os.MkdirTemp("", "management-"); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if m.Run() != 0 {
		err = errors.New("tests failed")
	}
	if shared != nil {
		err = errors.Join(err, shared.stop())
	}
	return err
}

func serveTools(tools map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, wantsSum := strings.CutSuffix(path.Base(r.URL.Path), ".sha256")
		file, err := os.Open(tools[name])
		if err != nil {
			http.NotFound(w, r)
			return
		}
		defer file.Close()
		if hash := sha256.New(); wantsSum {
			_, _ = io.Copy(hash, file)
			fmt.Fprintf(w, "%x", hash.Sum(nil))
		} else {
			_, _ = io.Copy(w, file)
		}
	}
}

func options(folder state.Folder, mode Mode) Options {
	return Options{
		State: folder, Mode: mode, Source: artifact.Source{Mirror: mirror}, Notice: func(string) {},
		Provider: Provider{Configure: controllers.Configure, Setup: controllers.AddAll},
	}
}

func newFolder(t *testing.T) state.Folder { return state.Folder(filepath.Join(t.TempDir(), oddName)) }

func serveUntilEndOfInput(folder state.Folder) error {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	return Run(ctx, options(folder, Serving), func(ctx context.Context, _ *Connection) error {
		fmt.Println("ready")
		<-ctx.Done()
		return nil
	})
}

// server is another process that serves a state folder.
type server struct {
	*exec.Cmd
	folder state.Folder
	input  io.Closer
}

func startServer(g Gomega, folder state.Folder) *server {
	program, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	s := &server{Cmd: exec.Command(program), folder: folder}
	s.Env, s.Stderr = append(os.Environ(), folderVariable+"="+string(folder), mirrorVariable+"="+mirror), os.Stderr
	s.input, err = s.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	output, err := s.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(s.Start()).To(Succeed())
	g.Expect(bufio.NewReader(output).ReadString('\n')).To(Equal("ready\n"))
	return s
}

func (s *server) stop() error {
	_ = s.input.Close()
	return s.Wait()
}

func sharedServer(g Gomega) *server {
	if shared == nil {
		shared = startServer(g, state.Folder(filepath.Join(scratch, oddName)))
	}
	return shared
}

// command is a call of Run in the background, whose body waits to be released.
type command struct {
	// calls has the connection of each call of the body.
	calls   chan *Connection
	notices chan string
	result  chan error
	release func()
}

func begin(t *testing.T, options Options) *command {
	released, ended := make(chan struct{}), make(chan struct{})
	c := &command{make(chan *Connection, 10), make(chan string, 10), make(chan error, 1), sync.OnceFunc(func() { close(released) })}
	options.Notice = func(text string) { c.notices <- text }
	go func() {
		defer close(ended)
		c.result <- Run(t.Context(), options, func(ctx context.Context, connection *Connection) error {
			c.calls <- connection
			select {
			case <-released:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	}()
	t.Cleanup(func() { <-ended })
	return c
}

// connection waits for the next call of the body.
func (c *command) connection(t *testing.T) *Connection {
	t.Helper()
	select {
	case connection := <-c.calls:
		return connection
	case err := <-c.result:
		t.Fatalf("the command ended: %v", err)
	case <-time.After(patience):
		t.Fatal("the body was not called")
	}
	return nil
}

func (c *command) end(g Gomega) {
	c.release()
	g.Eventually(c.result).Should(Receive(BeNil()))
}
