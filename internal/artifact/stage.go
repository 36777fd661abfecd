package artifact

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// stage collects the files of one download or import, and makes them visible only once all are verified.
type stage struct {
	store *Store
	dir   string
	lock  *flock.Flock
	paths map[blob]string
}

// newStage waits until nobody else works on key, and discards what a killed process left under it.
func (s *Store) newStage(ctx context.Context, key string) (*stage, error) {
	for _, name := range []string{"blobs", "bundles", "downloads", "locks", "partial"} {
		if err := os.MkdirAll(filepath.Join(s.dir, name), 0o700); err != nil {
			return nil, cacheFailure(err)
		}
	}
	st := &stage{
		store: s,
		dir:   filepath.Join(s.dir, "partial", key),
		lock:  flock.New(filepath.Join(s.dir, "locks", key)),
		paths: map[blob]string{},
	}
	if _, err := st.lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, cacheFailure(err)
	}
	err := os.RemoveAll(st.dir)
	if err == nil {
		err = os.Mkdir(st.dir, 0o700)
	}
	if err != nil {
		st.close()
		return nil, cacheFailure(err)
	}
	return st, nil
}

func (st *stage) close() {
	_ = os.RemoveAll(st.dir) // the next holder of the lock tries again
	_ = st.lock.Close()
}

// add copies r into the stage. An error from r is returned as it is.
func (st *stage) add(r io.Reader) (blob, error) {
	f, err := os.CreateTemp(st.dir, "")
	if err != nil {
		return blob{}, cacheFailure(err)
	}
	b, err := copyBlob(cacheWriter{f}, r)
	if closeErr := f.Close(); err == nil {
		err = cacheFailure(closeErr)
	}
	if err != nil {
		return blob{}, err
	}
	st.paths[b] = f.Name()
	return b, nil
}

// path says where b can be read: in the stage if it was added, and otherwise in the cache.
func (st *stage) path(b blob) string {
	if path, ok := st.paths[b]; ok {
		return path
	}
	return st.store.blobPath(b.SHA256)
}

// commit moves the added blobs that are listed into the cache, and then writes the record that refers to them.
func (st *stage) commit(blobs []blob, recordPath string, record []byte) error {
	for _, b := range blobs {
		if err := st.publish(b); err != nil {
			return cacheFailure(err)
		}
	}
	partial := filepath.Join(st.dir, "record")
	if err := os.WriteFile(partial, record, 0o600); err != nil {
		return cacheFailure(err)
	}
	return cacheFailure(os.Rename(partial, recordPath))
}

func (st *stage) publish(b blob) error {
	const readAndRun = 0o500
	path, ok := st.paths[b]
	if !ok {
		return nil
	}
	delete(st.paths, b)
	if err := os.Chmod(path, readAndRun); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	st.store.verifiedMu.Lock()
	defer st.store.verifiedMu.Unlock()
	st.store.verified[b] = info.ModTime()
	return os.Rename(path, st.store.blobPath(b.SHA256))
}

// cacheWriter tells a full disk apart from a failure of the reader in the same copy.
type cacheWriter struct{ w io.Writer }

func (c cacheWriter) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	return n, cacheFailure(err)
}
