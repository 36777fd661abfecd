package artifact

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// cacheLayout is the folder that holds this version of the cache's layout.
const cacheLayout = "v1"

// Store is a content-addressed cache. Goroutines and processes may share it.
type Store struct {
	dir        string
	downloader *downloader

	flightsMu sync.Mutex
	flights   map[string]*flight

	verifiedMu sync.Mutex
	verified   map[blob]time.Time // the modification time at which each blob last matched its digest
}

// NewStore returns the cache in dir, which is made on first use.
func NewStore(dir string) *Store {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return &Store{
		dir:        filepath.Join(dir, cacheLayout),
		downloader: newDownloader(),
		flights:    map[string]*flight{},
		verified:   map[blob]time.Time{},
	}
}

// blob identifies content.
type blob struct {
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
}

func blobOf(data []byte) blob {
	sum := sha256.Sum256(data)
	return blob{SHA256: hex.EncodeToString(sum[:]), Size: int64(len(data))}
}

func copyBlob(w io.Writer, r io.Reader) (blob, error) {
	hash := sha256.New()
	// The wrapper hides a WriteTo method, which would bypass the larger buffer.
	size, err := io.CopyBuffer(io.MultiWriter(w, hash), struct{ io.Reader }{r}, make([]byte, 128<<10))
	return blob{SHA256: hex.EncodeToString(hash.Sum(nil)), Size: size}, err
}

func hashFile(path string) (blob, error) {
	f, err := os.Open(filepath.Clean(path))
	if err != nil {
		return blob{}, err
	}
	defer func() { _ = f.Close() }()
	return copyBlob(io.Discard, f)
}

func (s *Store) blobPath(sum string) string {
	return filepath.Join(s.dir, "blobs", sum)
}

func (s *Store) file(name string, b blob) File {
	return File{Name: name, SHA256: b.SHA256, Size: b.Size, Path: s.blobPath(b.SHA256)}
}

// holds reports whether the cache has b undamaged. Each process hashes a blob once, so writes need no sync.
func (s *Store) holds(b blob) bool {
	info, err := os.Stat(s.blobPath(b.SHA256))
	if err != nil || info.Size() != b.Size {
		return false
	}
	s.verifiedMu.Lock()
	defer s.verifiedMu.Unlock()
	if s.verified[b].Equal(info.ModTime()) {
		return true
	}
	if got, err := hashFile(s.blobPath(b.SHA256)); err != nil || got != b {
		return false
	}
	s.verified[b] = info.ModTime()
	return true
}

// contextReader stops a long local copy when its context ends.
type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
