package mirror_test

import (
	"bytes"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	. "github.com/onsi/gomega"

	"github.com/hawser-sh/cluster-api-provider-hawser/internal/artifact"
	"github.com/hawser-sh/cluster-api-provider-hawser/test/lab/mirror"
)

const componentText = "\nkind: CustomResourceDefinition\n"

// serve mirrors a bundle whose files start with their own names.
func serve(t *testing.T) *httptest.Server {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the lab runs on Linux only")
	}
	g, dir := NewWithT(t), t.TempDir()
	spec := artifact.BundleSpec{
		Versions:   artifact.Versions{Kubernetes: artifact.DefaultKubernetesVersion, Containerd: "v2.2.10", Runc: "v1.1.5", CNIPlugins: "v1.1.1"},
		ClusterAPI: artifact.ClusterAPIVersion,
		Images:     []artifact.BundleImage{{Name: "registry.k8s.io/coredns/coredns:v1.12.1", Image: image(g)}},
	}
	for file := range strings.FieldsSeq(`containerd containerd-shim-runc-v2 ctr runc kubeadm kubelet kubectl
		kube-apiserver kube-controller-manager core-components.yaml bootstrap-components.yaml control-plane-components.yaml
		cni/bandwidth cni/bridge cni/host-local cni/loopback cni/portmap cni/ptp`) {
		path := filepath.Join(dir, filepath.Base(file))
		g.Expect(os.WriteFile(path, []byte(filepath.Base(file)+componentText), 0o600)).To(Succeed())
		spec.Files = append(spec.Files, artifact.BundleFile{Name: file, Arch: runtime.GOARCH, Path: path})
	}
	var bundle bytes.Buffer
	g.Expect(artifact.WriteBundle(&bundle, spec)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "bundle.tar"), bundle.Bytes(), 0o600)).To(Succeed())
	handler, err := mirror.New(filepath.Join(dir, "bundle.tar"), filepath.Join(dir, "work"))
	g.Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func image(g *WithT) v1.Image {
	layer, err := random.Layer(1000, types.DockerLayer)
	g.Expect(err).NotTo(HaveOccurred())
	blank, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}})
	g.Expect(err).NotTo(HaveOccurred())
	image, err := mutate.AppendLayers(blank, layer)
	g.Expect(err).NotTo(HaveOccurred())
	return image
}

func TestStoreDownloadsTheDefaultVersions(t *testing.T) {
	g := NewWithT(t)
	store, source := artifact.NewStore(t.TempDir()), artifact.Source{Mirror: serve(t).URL}
	node, err := store.Node(t.Context(), source, artifact.Versions{}, runtime.GOARCH)
	g.Expect(err).NotTo(HaveOccurred())
	management, err := store.Management(t.Context(), source)
	g.Expect(err).NotTo(HaveOccurred())
	files := slices.Concat(node.Programs, node.CNIPlugins, management.Components, []artifact.File{management.APIServer, management.ControllerManager})
	g.Expect(files).To(HaveLen(18))
	for _, f := range files {
		g.Expect(os.ReadFile(f.Path)).To(BeEquivalentTo(f.Name + componentText))
	}
	_, err = store.Node(t.Context(), source, artifact.Versions{Containerd: "v1.7.32"}, runtime.GOARCH)
	g.Expect(err).To(MatchError(ContainSubstring("404")))
}

func TestRegistryServesPullsOnly(t *testing.T) {
	g := NewWithT(t)
	repository, err := name.NewRepository(strings.TrimPrefix(serve(t).URL, "http://") + "/coredns/coredns")
	g.Expect(err).NotTo(HaveOccurred())
	pulled, err := remote.Image(repository.Tag("v1.12.1"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(validate.Image(pulled)).To(Succeed())
	g.Expect(remote.Image(repository.Tag("v9"))).Error().To(MatchError(ContainSubstring("404")))
	g.Expect(remote.Write(repository.Tag("v9"), image(g))).To(MatchError(ContainSubstring("405")))
}
