package artifact

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// BundleSpec is what goes into a bundle.
type BundleSpec struct {
	Versions Versions
	// ClusterAPI is the version of the component files, if there are any.
	ClusterAPI string
	Files      []BundleFile
	Images     []BundleImage
}

// BundleFile is a program ("kubelet"), a CNI plugin ("cni/bridge") or a component file, which has no Arch.
type BundleFile struct {
	Name, Arch string
	// Path is where to read it from.
	Path string
}

// BundleImage is an image for the one architecture that its configuration names.
type BundleImage struct {
	Name  string
	Image v1.Image
}

// WriteBundle streams a bundle. The same spec and content always give the same bytes.
func WriteBundle(w io.Writer, spec BundleSpec) error {
	m := &manifest{FormatVersion: formatVersion, Versions: spec.Versions, ClusterAPI: spec.ClusterAPI}
	var blobs []member
	for _, f := range spec.Files {
		b, err := hashFile(f.Path)
		if err != nil {
			return fmt.Errorf("add %s to the bundle: %w", f.Name, err)
		}
		m.Files = append(m.Files, manifestFile{Name: f.Name, Arch: f.Arch, blob: b})
		blobs = append(blobs, fileMember(f.Path, b))
	}
	for _, image := range spec.Images {
		described, members, err := image.members()
		if err != nil {
			return fmt.Errorf("add image %s to the bundle: %w", image.Name, err)
		}
		m.Images, blobs = append(m.Images, described), append(blobs, members...)
	}
	layout, err := layoutMembers(m.Images)
	if err != nil {
		return err
	}
	members := distinct(append(layout, blobs...))
	for _, member := range members {
		m.Entries = append(m.Entries, member.entry)
	}
	if err := m.validate(); err != nil {
		return fmt.Errorf("the bundle would be invalid: %w", err)
	}
	raw, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	if len(raw) > maxManifestSize {
		return errors.New("the bundle's manifest would be larger than 4 MiB")
	}
	return writeArchive(w, append(openingMembers(raw), members...), true)
}

func (b BundleImage) members() (manifestImage, []member, error) {
	name, ok := fullImageName(b.Name)
	if !ok {
		return manifestImage{}, nil, errors.New("that is not an image name")
	}
	rawManifest, manifestErr := b.Image.RawManifest()
	rawConfig, rawConfigErr := b.Image.RawConfigFile()
	config, configErr := b.Image.ConfigFile()
	mediaType, typeErr := b.Image.MediaType()
	layers, layersErr := b.Image.Layers()
	if err := errors.Join(manifestErr, rawConfigErr, configErr, typeErr, layersErr); err != nil {
		return manifestImage{}, nil, err
	}
	members := []member{
		textMember(blobFolder+blobOf(rawManifest).SHA256, rawManifest),
		textMember(blobFolder+blobOf(rawConfig).SHA256, rawConfig),
	}
	for _, layer := range layers {
		digest, digestErr := layer.Digest()
		size, sizeErr := layer.Size()
		if err := errors.Join(digestErr, sizeErr); err != nil {
			return manifestImage{}, nil, err
		}
		members = append(members, member{entry{blobFolder + digest.Hex, blob{digest.Hex, size}}, layer.Compressed})
	}
	return manifestImage{Name: name, Arch: config.Architecture, MediaType: string(mediaType), blob: members[0].blob}, members, nil
}
