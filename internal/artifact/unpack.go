package artifact

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
)

const maxUnpackedSize = 2 << 30

// unpack stages the named regular files of a .tar.gz, whatever folder they are in. No member's name becomes a path.
func unpack(ctx context.Context, st *stage, archive string, names []string) (contents, error) {
	f, err := os.Open(filepath.Clean(archive))
	if err != nil {
		return nil, cacheFailure(err)
	}
	defer func() { _ = f.Close() }()
	plain, err := gzip.NewReader(contextReader{ctx, f})
	if err != nil {
		return nil, err
	}
	members := tar.NewReader(io.LimitReader(plain, maxUnpackedSize))
	files := contents{}
	missing := slices.Clone(names)
	for len(missing) > 0 {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("it has no %s", path.Base(missing[0]))
		} else if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(missing, func(name string) bool { return path.Base(name) == path.Base(header.Name) })
		if i < 0 || header.Typeflag != tar.TypeReg || header.Size > maxDownloadSize {
			continue
		}
		if files[missing[i]], err = st.add(members); err != nil {
			return nil, err
		}
		missing = slices.Delete(missing, i, i+1)
	}
	return files, nil
}

// checkComponents keeps a proxy's login page out of the cache, where there is no checksum to do that.
func checkComponents(file, address string) error {
	text, err := os.ReadFile(filepath.Clean(file))
	if err != nil {
		return cacheFailure(err)
	}
	if !bytes.Contains(text, []byte("\nkind: CustomResourceDefinition")) {
		return invalidArtifact("%s is not a Cluster API component file", address)
	}
	return nil
}
