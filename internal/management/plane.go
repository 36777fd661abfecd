package management

import (
	"context"
	"os"
	"slices"
	"sync"

	"github.com/hawser-sh/cluster-api-provider-hawser/internal/artifact"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/state"
)

// plane is a management plane that this process runs.
type plane struct {
	Options
	// fail ends the command when a part of the plane dies.
	fail  context.CancelCauseFunc
	stops []func()
}

func (p *plane) onStop(stop func()) { p.stops = append(p.stops, stop) }

func (p *plane) stop() {
	for _, stop := range slices.Backward(p.stops) {
		stop()
	}
}

func (p *plane) start(ctx context.Context) (*Connection, error) {
	for _, name := range []string{"run", "logs"} {
		if err := os.MkdirAll(p.State.Path(name), 0o700); err != nil {
			return nil, err
		}
	}
	p.onStop(func() { _ = os.RemoveAll(p.State.Path("run")) })
	programs, err := p.programs(ctx)
	if err != nil {
		return nil, err
	}
	if p.Mode != Reading {
		p.Notice("Starting the management plane")
	}
	p.captureLogs()
	// Parsing these takes a while, and so does the start of kube-apiserver.
	parsed := sync.OnceValues(func() (*components, error) { return readComponents(programs.Components) })
	go func() { _, _ = parsed() }()
	if err := writeCertificates(p.State.Path("run")); err != nil {
		return nil, err
	}
	etcd, err := p.startEtcd(ctx)
	if err != nil {
		return nil, err
	}
	config, err := p.startAPIServer(ctx, programs.APIServer.Path, etcd)
	if err != nil {
		return nil, err
	}
	c, err := NewClient(config)
	if err != nil {
		return nil, err
	}
	components, err := parsed()
	if err != nil {
		return nil, err
	}
	if err := components.installDefinitions(ctx, c); err != nil {
		return nil, err
	}
	if p.Mode != Reading {
		if err := p.startGarbageCollector(programs.ControllerManager.Path); err != nil {
			return nil, err
		}
		if err := p.startControllers(ctx, config, c, components); err != nil {
			return nil, err
		}
	}

	p.onStop(func() { _ = os.Remove(ownerFile(p.State)) })
	return &Connection{Client: c, Kubeconfig: kubeconfigFile(p.State), Lasting: p.Mode == Serving}, announce(p.State, p.Mode)
}

// programs keeps to the first source that worked, so that an older bundle never downgrades the plane.
func (p *plane) programs(ctx context.Context) (*artifact.ManagementSet, error) {
	record, err := p.State.Read()
	if err != nil {
		return nil, err
	}
	store := artifact.NewStore(p.State.Artifacts())
	if record.Management != nil {
		programs, err := store.Management(ctx, artifact.Source(*record.Management))
		if err == nil || p.Source == (artifact.Source{}) {
			return programs, err
		}
	}
	if p.Source.Bundle == "" {
		p.Notice("Downloading the management plane")
	}
	programs, err := store.Management(ctx, p.Source)
	if err != nil {
		return nil, err
	}
	record.Management = new(state.Source(p.Source))
	return programs, p.State.Write(record)
}
