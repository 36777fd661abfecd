package artifact

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/distribution/reference"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Images is a bundle's images for one architecture. A nil *Images has none.
type Images struct {
	store  *Store
	byName map[string]manifestImage
}

func (s *Store) images(m *manifest, arch string) *Images {
	images := &Images{store: s, byName: map[string]manifestImage{}}
	for _, image := range m.Images {
		if image.Arch == arch {
			images.byName[image.Name] = image
		}
	}
	return images
}

// fullImageName spells a reference as containerd does: busybox is docker.io/library/busybox:latest.
func fullImageName(ref string) (string, bool) {
	named, err := reference.ParseDockerRef(ref)
	if err != nil {
		return "", false
	}
	return named.String(), true
}

func (i *Images) find(ref string) (manifestImage, bool) {
	name, ok := fullImageName(ref)
	if i == nil || !ok {
		return manifestImage{}, false
	}
	image, ok := i.byName[name]
	return image, ok
}

// Has reports whether the bundle has an image of that name.
func (i *Images) Has(ref string) bool {
	_, ok := i.find(ref)
	return ok
}

// WriteArchive streams the named images as an OCI archive for `ctr images import`, with shared layers once.
// The same images always give the same bytes. If one is missing or damaged, nothing is written.
func (i *Images) WriteArchive(w io.Writer, refs []string) error {
	chosen := map[string]manifestImage{}
	for _, ref := range refs {
		image, ok := i.find(ref)
		if !ok {
			return failure(ReasonBundleMismatch, "Use a bundle that includes it.", "the bundle has no image %s", ref)
		}
		chosen[image.Name] = image
	}
	var images []manifestImage
	var blobs []member
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		members, err := i.store.imageMembers(chosen[name])
		if err != nil {
			return err
		}
		images, blobs = append(images, chosen[name]), append(blobs, members...)
	}
	layout, err := layoutMembers(images)
	if err != nil {
		return err
	}
	return writeArchive(w, append(layout, blobs...), false)
}

func (s *Store) imageMembers(image manifestImage) ([]member, error) {
	parts, err := readImageParts(s.blobPath(image.SHA256))
	if err != nil {
		return nil, lostFromCache("image " + image.Name)
	}
	members := make([]member, 0, len(parts)+1)
	for _, b := range append([]blob{image.blob}, parts...) {
		if !s.holds(b) {
			return nil, lostFromCache("image " + image.Name)
		}
		members = append(members, fileMember(s.blobPath(b.SHA256), b))
	}
	return members, nil
}

func fileMember(path string, b blob) member {
	return member{entry{blobFolder + b.SHA256, b}, func() (io.ReadCloser, error) { return os.Open(filepath.Clean(path)) }}
}

// readImageParts returns the configuration and the layers that an image's manifest names.
func readImageParts(path string) ([]blob, error) {
	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	m, err := v1.ParseManifest(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	parts := []blob{{m.Config.Digest.Hex, m.Config.Size}}
	for _, layer := range m.Layers {
		parts = append(parts, blob{layer.Digest.Hex, layer.Size})
	}
	return parts, nil
}

// layoutMembers returns the two files that make a folder of blobs an OCI layout.
func layoutMembers(images []manifestImage) ([]member, error) {
	index := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{}}
	for _, image := range images {
		index.Manifests = append(index.Manifests, v1.Descriptor{
			MediaType: types.MediaType(image.MediaType),
			Digest:    v1.Hash{Algorithm: "sha256", Hex: image.SHA256},
			Size:      image.Size,
			Platform:  &v1.Platform{OS: "linux", Architecture: image.Arch},
			Annotations: map[string]string{
				"io.containerd.image.name":          image.Name,
				"org.opencontainers.image.ref.name": image.Name,
			},
		})
	}
	data, err := json.Marshal(index)
	return []member{textMember(layoutEntry, []byte(layoutMarker)), textMember(indexEntry, data)}, err
}
