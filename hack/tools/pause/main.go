// Command pause is the program of the lab's sandbox image. It holds a pod's namespaces open and reaps orphans.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

func main() {
	// kubeadm upgrade runs `pause -v` as its health check.
	if slices.Contains(os.Args[1:], "-v") {
		fmt.Println("pause (Hawser lab)")
		return
	}
	// Separate channels, so that a burst of SIGCHLD cannot crowd out the request to stop.
	stop, child := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT)
	signal.Notify(child, syscall.SIGCHLD)
	for {
		reap()
		select {
		case <-stop:
			return
		case <-child:
		}
	}
}

func reap() {
	for {
		if pid, _ := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); pid <= 0 {
			return
		}
	}
}
