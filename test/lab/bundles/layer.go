package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// layer is an image layer in the making. It keeps errors for build to return.
type layer struct {
	content bytes.Buffer
	archive *tar.Writer
	added   map[string]bool
	err     error
}

func newLayer() *layer {
	l := &layer{added: map[string]bool{"/": true}}
	l.archive = tar.NewWriter(&l.content)
	return l
}

func programLayer(name, source string) *layer {
	l := newLayer()
	l.copyFile(name, source)
	return l
}

// build does not compress: the lab has bandwidth to spare, and few cores to unpack with.
func (l *layer) build() (v1.Layer, error) {
	if err := errors.Join(l.err, l.archive.Close()); err != nil {
		return nil, err
	}
	return static.NewLayer(l.content.Bytes(), types.OCIUncompressedLayer), nil
}

func (l *layer) add(name string, header *tar.Header, data []byte) {
	if l.added[name] {
		return
	}
	l.added[name] = true
	l.folder(path.Dir(name), 0o755)
	header.Name, header.Size = strings.TrimPrefix(name, "/"), int64(len(data))
	l.content.Grow(len(data) + 4096)
	l.err = errors.Join(l.err, l.archive.WriteHeader(header))
	_, err := l.archive.Write(data)
	l.err = errors.Join(l.err, err)
}

func (l *layer) folder(name string, mode int64) {
	l.add(name, &tar.Header{Typeflag: tar.TypeDir, Mode: mode}, nil)
}

func (l *layer) link(name, target string) {
	l.add(name, &tar.Header{Typeflag: tar.TypeSymlink, Mode: 0o777, Linkname: target}, nil)
}

func (l *layer) text(name, text string) {
	l.add(name, &tar.Header{Typeflag: tar.TypeReg, Mode: 0o644}, []byte(text))
}

// copyFile keeps a link as a link, since it points into the image and not into this machine.
func (l *layer) copyFile(name, source string) {
	if target, err := os.Readlink(source); err == nil {
		l.link(name, target)
		return
	}
	data, err := os.ReadFile(filepath.Clean(source))
	l.err = errors.Join(l.err, err)
	l.add(name, &tar.Header{Typeflag: tar.TypeReg, Mode: 0o755}, data)
}

// copyMatches copies files of the tree at root to the same place in the image.
func (l *layer) copyMatches(root, pattern string) {
	matches, err := fs.Glob(os.DirFS(root), pattern)
	if err != nil || len(matches) == 0 {
		l.err = errors.Join(l.err, err, fmt.Errorf("nothing in %s matches %s", root, pattern))
	}
	for _, match := range matches {
		l.copyFile("/"+match, filepath.Join(root, match))
	}
}
