package mirror

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hawser-sh/cluster-api-provider-hawser/internal/artifact"
)

const (
	containerdReleases = "/github.com/containerd/containerd/releases/download/"
	runcRelease        = "/github.com/opencontainers/runc/releases/download/{version}/"
	cniRelease         = "/github.com/containernetworking/plugins/releases/download/{version}/"
	capiRelease        = "/github.com/kubernetes-sigs/cluster-api/releases/download/" + artifact.ClusterAPIVersion + "/"

	// runc publishes its checksums inside a signed message. Hawser does not check the signature.
	signedMessage = "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n%s" +
		"-----BEGIN PGP SIGNATURE-----\n\nbGFi\n-----END PGP SIGNATURE-----\n"
)

type releases struct {
	mux     *http.ServeMux
	workDir string
}

func (s *releases) addNodes(nodes map[string]*artifact.NodeSet) error {
	var runcSums strings.Builder
	cni := map[string]artifact.File{}
	for arch, node := range nodes {
		var containerd []artifact.File
		for _, f := range node.Programs {
			switch {
			case strings.HasPrefix(f.Name, "kube"):
				s.addKubernetes(node.Versions.Kubernetes, arch, f)
			case f.Name == "runc":
				serveFile(s.mux, runcRelease+"runc."+arch, f.Path)
				runcSums.WriteString(sumLine(f.SHA256, "runc."+arch))
			default:
				containerd = append(containerd, f)
			}
		}
		if err := s.addContainerd(node.Versions.Containerd, arch, containerd); err != nil {
			return err
		}
		archive, err := s.pack("cni-plugins-"+arch+".tgz", "./", node.CNIPlugins)
		if err != nil {
			return err
		}
		cni[arch] = archive
	}
	serveText(s.mux, runcRelease+"runc.sha256sum", fmt.Sprintf(signedMessage, runcSums.String()))
	s.addCNIPlugins(cni)
	return nil
}

func (s *releases) addManagement(set *artifact.ManagementSet) {
	s.addKubernetes(set.KubernetesVersion, runtime.GOARCH, set.APIServer)
	s.addKubernetes(set.KubernetesVersion, runtime.GOARCH, set.ControllerManager)
	for _, f := range set.Components {
		serveFile(s.mux, capiRelease+f.Name, f.Path)
	}
}

func (s *releases) addKubernetes(version, arch string, f artifact.File) {
	path := fmt.Sprintf("/dl.k8s.io/release/%s/bin/linux/%s/%s", version, arch, f.Name)
	serveFile(s.mux, path, f.Path)
	serveText(s.mux, path+".sha256", f.SHA256)
}

func (s *releases) addContainerd(version, arch string, programs []artifact.File) error {
	archive, err := s.pack(fmt.Sprintf("containerd-static-%s-linux-%s.tar.gz", version[1:], arch), "bin/", programs)
	if err != nil {
		return err
	}
	path := containerdReleases + version + "/" + archive.Name
	serveFile(s.mux, path, archive.Path)
	serveText(s.mux, path+".sha256sum", sumLine(archive.SHA256, archive.Name))
	return nil
}

func (s *releases) addCNIPlugins(archives map[string]artifact.File) {
	s.mux.HandleFunc("GET "+cniRelease+"{file}", func(w http.ResponseWriter, r *http.Request) {
		for arch, archive := range archives {
			switch name := fmt.Sprintf("cni-plugins-linux-%s-%s.tgz", arch, r.PathValue("version")); r.PathValue("file") {
			case name:
				http.ServeFile(w, r, archive.Path)
				return
			case name + ".sha256":
				_, _ = strings.NewReader(sumLine(archive.SHA256, name)).WriteTo(w)
				return
			}
		}
		http.NotFound(w, r)
	})
}

func sumLine(sum, name string) string { return sum + "  " + name + "\n" }

// pack writes a .tar.gz whose gzip layer only stores, which is quick at both ends.
func (s *releases) pack(name, folder string, files []artifact.File) (artifact.File, error) {
	out, err := os.Create(filepath.Clean(filepath.Join(s.workDir, name)))
	if err != nil {
		return artifact.File{}, err
	}
	hash := sha256.New()
	zipped, err := gzip.NewWriterLevel(io.MultiWriter(out, hash), gzip.NoCompression)
	if err != nil {
		return artifact.File{}, errors.Join(err, out.Close())
	}
	archive := tar.NewWriter(zipped)
	err = archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: folder, Mode: 0o755})
	for _, f := range files {
		err = errors.Join(err, addProgram(archive, folder, f))
	}
	err = errors.Join(err, archive.Close(), zipped.Close(), out.Close())
	return artifact.File{Name: name, SHA256: fmt.Sprintf("%x", hash.Sum(nil)), Path: out.Name()}, err
}

func addProgram(archive *tar.Writer, folder string, f artifact.File) error {
	if err := archive.WriteHeader(&tar.Header{Name: folder + f.Name, Mode: 0o755, Size: f.Size}); err != nil {
		return err
	}
	content, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	_, err = io.Copy(archive, content)
	return errors.Join(err, content.Close())
}
