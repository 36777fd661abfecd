package management

import (
	"context"
	"net/url"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
)

// startEtcd returns the URL for clients.
func (p *plane) startEtcd(ctx context.Context) (string, error) {
	config := embed.NewConfig()
	config.Dir = p.State.Path("etcd")
	config.ListenClientUrls = []url.URL{{Scheme: "https", Host: loopback + ":0"}}
	config.AdvertiseClientUrls = config.ListenClientUrls
	config.ListenPeerUrls = nil // The one member has no peers.
	config.EnableGRPCGateway = false
	config.WarningUnaryRequestDuration = embed.DefaultWarningUnaryRequestDuration
	config.ClientTLSInfo = transport.TLSInfo{
		CertFile:       p.State.Path("run", "etcd.crt"),
		KeyFile:        p.State.Path("run", "etcd.key"),
		TrustedCAFile:  p.State.Path("run", "etcd-ca.crt"),
		ClientCertAuth: true,
	}
	// It has nobody to lose an election to, so it need not wait a second to call one.
	config.TickMs, config.ElectionMs = 20, 100
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.New(zapcore.NewCore(
		zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig()), zapcore.AddSync(p.logFile("etcd")), zap.WarnLevel)))

	failed := func(err error) error {
		return problem.New(ReasonFailed, "See "+p.logPath("etcd")+". The disk may be full.", "etcd failed: %v", err)
	}
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return "", failed(err)
	}
	p.onStop(etcd.Close)
	select {
	case <-etcd.Server.ReadyNotify():
	case err := <-etcd.Err():
		return "", failed(err)
	case <-ctx.Done():
		return "", ctx.Err()
	}
	go func() {
		<-etcd.Server.StopNotify()
		p.fail(failed(errStopped))
	}()
	// kube-apiserver first compacts after five minutes, and most commands end sooner. Having nothing to compact is an error.
	_, _ = etcd.Server.Compact(ctx, &etcdserverpb.CompactionRequest{Revision: etcd.Server.KV().Rev()})
	return "https://" + etcd.Clients[0].Addr().String(), nil
}
