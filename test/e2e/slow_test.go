//go:build e2e

package e2e

import (
	"context"
	"io"
	"net"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

// serveBalancer forwards each connection to the first host whose API port answers, and returns its own address.
func (s *site) serveBalancer() string {
	GinkgoHelper()
	listener, err := s.lab.Listen("tcp", s.lab.Gateway()+":0")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(listener.Close)
	forward := func(client net.Conn) {
		defer client.Close()
		for _, host := range s.hosts {
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			server, err := s.lab.DialContext(ctx, "tcp", host.Address+":6443")
			cancel()
			if err == nil {
				go func() {
					_, _ = io.Copy(server, client)
					server.Close()
				}()
				_, _ = io.Copy(client, server)
				return
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go forward(client)
		}
	}()
	return listener.Addr().String()
}

var _ = Describe("A cluster", Label("slow"), func() {
	It("has three control planes behind a given endpoint", func() {
		s := newSite(3)
		bare := s.snapshot()
		endpoint := s.serveBalancer()
		Expect(s.hawser(s.upArguments("ha", "--control-planes", "3", "--endpoint", endpoint)...)).To(ContainSubstring("3/3 control planes, 0/0 workers, API at https://" + endpoint))
		Expect(s.workload("ha").readyNodes()).To(Equal(nodesNamed("h1", "h2", "h3")))
		s.hawser("down", "ha", "--yes")
		Expect(bare.changes()).To(BeEmpty())
	})

	It("comes up through a cut link and a reboot, and lets go of a dead worker until it returns", func(ctx SpecContext) {
		s := newSite(2)
		h1, h2 := s.hosts[0], s.hosts[1]
		bare := s.snapshot()
		up := s.start(s.upArguments("demo")...)
		Eventually(up.Err).Should(gbytes.Say("h2 +(install|configure)/"))
		Expect(h2.Reboot(ctx)).To(Succeed())
		Eventually(up.Err).Should(gbytes.Say("h1 +bootstrap/runcmd"))
		Expect(h1.Partition()).To(Succeed())
		Eventually(up.Err).Should(gbytes.Say("h1 .*connection"))
		Expect(h1.Heal()).To(Succeed())
		Eventually(up, commandLimit).Should(gexec.Exit(0))
		Expect(attempts(h1)).To(HaveEach(HaveSuffix(":1")))

		Expect(h2.Kill()).To(Succeed())
		Expect(s.hawser("scale", "demo", "--workers", "0", "--yes")).To(MatchRegexp(`h2 .*Quarantined`))
		Expect(s.workload("demo").readyNodes()).To(Equal(nodesNamed("h1")))
		Expect(h2.Start(ctx)).To(Succeed())
		s.hawser("down", "demo", "--yes")
		Expect(bare.changes(h2)).To(BeEmpty())
	})
})
