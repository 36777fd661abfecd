package ssh

import (
	"math"
	"net"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"
)

func TestLogin(t *testing.T) {
	for name, option := range map[string]func(*server){
		"password": func(s *server) {
			s.config.PasswordCallback = func(_ ssh.ConnMetadata, given []byte) (*ssh.Permissions, error) {
				return allow(string(given) == loginPassword)
			}
		},
		"keyboard-interactive": func(s *server) {
			s.config.KeyboardInteractiveCallback = func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
				answers, err := ask("", "", []string{"Password: "}, []bool{false})
				return allow(err == nil && answers[0] == loginPassword)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			host := startServer(t, option)
			host.target.Credentials = Credentials{PrivateKey: pemOf(t, newKey(t)), Password: loginPassword}
			g.Expect(ping(t, host.client(t))).To(Succeed())

			host.target.Credentials.Password = "wrong"
			g.Expect(ping(t, host.client(t))).To(failWith(ReasonLoginRefused, `"ops"`))
			host.target.Credentials = Credentials{PrivateKey: []byte("junk")}
			g.Expect(ping(t, host.client(t))).To(failWith(ReasonInvalidCredentials))
			g.Expect(host.accepted.Load()).To(BeEquivalentTo(2), "no retry, and no dial with a bad key")
		})
	}
}

func TestUnreachable(t *testing.T) {
	g := NewWithT(t)
	host := startServer(t)
	host.frozen.Store(true)
	client := host.client(t)
	client.limits.dial = 300 * time.Millisecond
	g.Expect(ping(t, client)).To(failWith(ReasonUnreachable, "no SSH login within"))

	host.drop.Store(math.MaxInt32)
	g.Expect(ping(t, client)).To(failWith(ReasonUnreachable))

	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	host.target.Port = int(netPort(listener))
	g.Expect(listener.Close()).To(Succeed())
	g.Expect(ping(t, host.client(t))).To(failWith(ReasonUnreachable, "refused"))
}

func TestBusyServer(t *testing.T) {
	g := NewWithT(t)
	host := startServer(t, func(s *server) {
		s.maxSessions = 1
		s.drop.Store(3)
	})
	client := host.client(t)
	var group errgroup.Group
	results := make([]Result, 8)
	for i := range results {
		group.Go(func() (err error) {
			results[i], err = client.Run(t.Context(), Command{Script: "printf " + strconv.Itoa(i)})
			return err
		})
	}
	g.Expect(group.Wait()).To(Succeed())
	for i, result := range results {
		g.Expect(string(result.Stdout)).To(Equal(strconv.Itoa(i)))
	}
	g.Expect(host.accepted.Load()).To(BeEquivalentTo(4), "three resets and one shared connection")
}

func TestLostConnection(t *testing.T) {
	g := NewWithT(t)
	host := startServer(t)
	client := host.client(t)
	client.limits.keepalive, client.limits.silence = 100*time.Millisecond, 2*time.Second
	during := func(fault func()) error {
		_, err := client.Run(t.Context(), Command{Script: "echo; sleep 600", Stdout: writerFunc(func([]byte) { fault() })})
		return err
	}

	g.Expect(during(host.cut)).To(failWith(ReasonConnectionLost))
	g.Expect(ping(t, client)).To(Succeed())

	g.Expect(during(func() { host.frozen.Store(true) })).To(failWith(ReasonConnectionLost, "stopped answering"))
	host.frozen.Store(false)
	g.Expect(ping(t, client)).To(Succeed())

	host.cut()
	g.Expect(ping(t, client)).To(Succeed(), "an idle connection's loss is not the caller's concern")
}

func TestPool(t *testing.T) {
	g := NewWithT(t)
	host, pool := startServer(t), newTestPool(t)
	target := host.target
	client := pool.Client("a", target)
	g.Expect(pool.Client("a", target)).To(BeIdenticalTo(client))
	g.Expect(host.accepted.Load()).To(BeZero())
	g.Expect(ping(t, client)).To(Succeed())

	target.HostKeys = []string{client.HostKey()}
	g.Expect(pool.Client("a", target)).To(BeIdenticalTo(client))
	g.Expect(ping(t, client)).To(Succeed())
	g.Expect(host.accepted.Load()).To(BeEquivalentTo(1))

	other := target
	other.HostKeys = []string{canonical(signerOf(t, newKey(t)).PublicKey())}
	g.Expect(ping(t, pool.Client("a", other))).To(failWith(ReasonHostKeyChanged))
	g.Expect(ping(t, client)).To(failWith(ReasonConnectionLost, "closed"))

	_, err := pool.Client("a", target).Run(t.Context(), Command{
		Script: "echo; sleep 600", Stdout: writerFunc(func([]byte) { pool.Drop("a") }),
	})
	g.Expect(err).To(failWith(ReasonConnectionLost, "closed"))

	pool.Close()
	g.Expect(ping(t, pool.Client("a", target))).To(failWith(ReasonConnectionLost, "closed"))
}
