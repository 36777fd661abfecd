//go:build e2e

// Package e2e runs the hawser command, as it is built for users, against the hosts of a lab.
package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/hawser-sh/cluster-api-provider-hawser/test/lab"
)

const (
	currentVersion  = "v1.34.3"
	previousVersion = "v1.33.4"
)

var (
	hawserProgram  = built("bin/hawser")
	kubectlProgram = built("out/tools/kubernetes-" + currentVersion + "/kubectl")
	currentBundle  = built("out/bundle-" + currentVersion + ".tar")
	previousBundle = built("out/bundle-" + previousVersion + ".tar")
	testImage      = built("out/test-image.tar")
)

// built is the absolute path of something that make builds.
func built(path string) string {
	absolute, err := filepath.Abs(filepath.Join("..", "..", path))
	if err != nil {
		panic(err)
	}
	return absolute
}

func TestMain(m *testing.M) {
	lab.Init()
	os.Exit(m.Run())
}

func TestE2E(t *testing.T) {
	if err := lab.Check(); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{hawserProgram, kubectlProgram, currentBundle, previousBundle, testImage} {
		if _, err := os.Stat(path); err != nil {
			t.Fatalf("%v: run the suite with make e2e", err)
		}
	}
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(4 * time.Minute)
	SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	RunSpecs(t, "Hawser on the lab")
}
