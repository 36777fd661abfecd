package management

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/state"
)

// owner describes the command that runs the plane. Its file exists from when the plane is ready until it begins to stop.
type owner struct {
	PID     int   `json:"pid"`
	Mode    Mode  `json:"mode"`
	Started int64 `json:"started"`
}

func ownerFile(folder state.Folder) string      { return folder.Path("run", "owner.json") }
func kubeconfigFile(folder state.Folder) string { return folder.Path("run", "kubeconfig") }

// readOwner returns the zero value when there is no whole file.
func readOwner(folder state.Folder) owner {
	var found owner
	content, err := os.ReadFile(ownerFile(folder))
	if err != nil || json.Unmarshal(content, &found) != nil {
		return owner{}
	}
	return found
}

func announce(folder state.Folder, mode Mode) error {
	content, err := json.Marshal(owner{PID: os.Getpid(), Mode: mode, Started: time.Now().UnixNano()})
	if err != nil {
		return err
	}
	return os.WriteFile(ownerFile(folder), content, 0o600)
}

func (o owner) alive() bool {
	process, err := os.FindProcess(o.PID)
	return err == nil && process.Signal(syscall.Signal(0)) == nil
}

// attach runs body on another command's plane. It may return with the lock taken.
func attach(ctx context.Context, folder state.Folder, lock *flock.Flock, current owner, body func(context.Context, *Connection) error) error {
	bodyCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	gone := func() bool {
		taken, _ := lock.TryLock()
		return taken || readOwner(folder) != current
	}
	result := make(chan error, 1)
	go func() {
		connection, err := dial(bodyCtx, folder, current)
		if err == nil {
			err = body(bodyCtx, connection)
		}
		result <- err
	}()
	for {
		select {
		case err := <-result:
			if err == nil || ctx.Err() != nil {
				return err
			}
			// A killed owner's sockets close a moment before its lock is free.
			time.Sleep(2 * pollInterval)
			if gone() {
				return errOwnerGone
			}
			return err
		case <-time.After(pollInterval):
			if gone() {
				cancel()
				if <-result == nil {
					return nil
				}
				return errOwnerGone
			}
		}
	}
}

func dial(ctx context.Context, folder state.Folder, current owner) (*Connection, error) {
	config, err := loadKubeconfig(kubeconfigFile(folder))
	if err != nil {
		return nil, err
	}
	if err := probe(ctx, config); err != nil && !errors.Is(err, context.Canceled) {
		return nil, problem.New(ReasonFailed, "Run this command on the same machine and in the same network namespace, or wait for that one to end.",
			"process %d runs the management plane of %s, but it cannot be reached: %v", current.PID, folder, err)
	}
	c, err := NewClient(config)
	return &Connection{Client: c, Kubeconfig: kubeconfigFile(folder), Lasting: current.Mode == Serving}, err
}

func loadKubeconfig(path string) (*rest.Config, error) {
	config, err := clientcmd.BuildConfigFromFlags("", path)
	if err == nil {
		config.QPS = -1
	}
	return config, err
}
