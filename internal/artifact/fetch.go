package artifact

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

// contents maps file names to what they hold. It is also the cache's record of one download.
type contents map[string]blob

// fetchAll gets assets side by side, from the cache where it can.
func (s *Store) fetchAll(ctx context.Context, mirror string, assets []asset) (contents, error) {
	base, err := baseURL(mirror)
	if err != nil {
		return nil, err
	}
	parts := make([]contents, len(assets))
	group, groupCtx := errgroup.WithContext(ctx)
	for i, a := range assets {
		group.Go(func() (err error) {
			parts[i], err = s.fetchShared(groupCtx, base, a)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, preferContext(ctx, err)
	}
	all := contents{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all, nil
}

func preferContext(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// flight is a download in progress. The caller that started it does the work, so none outlives its call.
type flight struct {
	done      chan struct{}
	files     contents
	err       error
	abandoned bool
}

// fetchShared lets concurrent callers share one download, and one failure. If its starter leaves, another takes over.
func (s *Store) fetchShared(ctx context.Context, base string, a asset) (contents, error) {
	// The key covers the mirror, so that what one mirror served is never taken for another's or upstream's.
	key := blobOf([]byte(base + a.address)).SHA256
	if files, ok := s.downloaded(key, a); ok {
		return files, nil
	}
	for ctx.Err() == nil {
		f, ours := s.joinFlight(key)
		if ours {
			f.files, f.err = s.fetch(ctx, key, base, a)
			f.abandoned = f.err != nil && ctx.Err() != nil
			s.endFlight(key, f)
		}
		select {
		case <-ctx.Done():
		case <-f.done:
			if !f.abandoned {
				return f.files, f.err
			}
		}
	}
	return nil, ctx.Err()
}

func (s *Store) joinFlight(key string) (f *flight, ours bool) {
	s.flightsMu.Lock()
	defer s.flightsMu.Unlock()
	if f, ok := s.flights[key]; ok {
		return f, false
	}
	s.flights[key] = &flight{done: make(chan struct{})}
	return s.flights[key], true
}

func (s *Store) endFlight(key string, f *flight) {
	s.flightsMu.Lock()
	defer s.flightsMu.Unlock()
	delete(s.flights, key)
	close(f.done)
}

func (s *Store) downloadPath(key string) string {
	return filepath.Join(s.dir, "downloads", key+".json")
}

func (s *Store) downloaded(key string, a asset) (contents, bool) {
	var files contents
	data, err := os.ReadFile(s.downloadPath(key))
	if err != nil || json.Unmarshal(data, &files) != nil {
		return nil, false
	}
	for _, name := range a.names {
		if b := files[name]; !sumPattern.MatchString(b.SHA256) || !s.holds(b) {
			return nil, false
		}
	}
	return files, true
}

func (s *Store) fetch(ctx context.Context, key, base string, a asset) (contents, error) {
	st, err := s.newStage(ctx, key)
	if err != nil {
		return nil, err
	}
	defer st.close()
	if files, ok := s.downloaded(key, a); ok {
		return files, nil // another process held the lock for the same download
	}
	b, err := s.downloadVerified(ctx, st, base, a)
	if err != nil {
		return nil, err
	}
	files := contents{a.names[0]: b}
	if a.archive {
		if files, err = unpack(ctx, st, st.path(b), a.names); explained(err) {
			return nil, err
		} else if err != nil {
			return nil, invalidArtifact("cannot unpack %s: %w", base+a.address, err)
		}
	}
	record, err := json.Marshal(files)
	if err != nil {
		return nil, cacheFailure(err)
	}
	return files, st.commit(slices.Collect(maps.Values(files)), s.downloadPath(key), record)
}

func (s *Store) downloadVerified(ctx context.Context, st *stage, base string, a asset) (got blob, err error) {
	var want string
	if a.checksum != "" {
		if want, err = s.publishedChecksum(ctx, base, a); err != nil {
			return blob{}, err
		}
	}
	err = s.downloader.get(ctx, base+a.address, maxDownloadSize, func(body io.Reader) (err error) {
		got, err = st.add(body)
		return err
	})
	switch {
	case err != nil:
		return blob{}, err
	case a.checksum == "":
		return got, checkComponents(st.path(got), base+a.address)
	case got.SHA256 != want:
		return blob{}, failure(ReasonChecksumMismatch, "Try again. If it happens again, the mirror or a proxy has a bad copy.",
			"%s has SHA-256 %s, but its checksum file says %s", base+a.address, got.SHA256, want)
	}
	return got, nil
}

func (s *Store) publishedChecksum(ctx context.Context, base string, a asset) (string, error) {
	var text []byte
	err := s.downloader.get(ctx, base+a.checksum, maxChecksumSize, func(body io.Reader) (err error) {
		text, err = io.ReadAll(body)
		return err
	})
	if err != nil {
		return "", err
	}
	sum, ok := findChecksum(string(text), path.Base(a.address))
	if !ok {
		return "", invalidArtifact("%s has no SHA-256 for %s", base+a.checksum, path.Base(a.address))
	}
	return sum, nil
}
