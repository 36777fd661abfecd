package main

import (
	"os"
	"os/signal"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

func TestNohupHolds(t *testing.T) {
	g := NewWithT(t)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // The tests may themselves be under nohup.
	g.Expect(endingSignals()).To(ConsistOf(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP))
	signal.Ignore(syscall.SIGHUP)
	g.Expect(endingSignals()).To(ConsistOf(os.Interrupt, syscall.SIGTERM))
}
