package artifact

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestImportRefusesBadFiles(t *testing.T) {
	good := bundleBytes(t, smallSpec(t, hostArch))
	replace := func(old, with string) string { return tempFile(t, bytes.Replace(good, []byte(old), []byte(with), 1)) }
	var plainTar bytes.Buffer
	check(t, writeArchive(&plainTar, []member{textMember("manifest.json", []byte("[]"))}, true))
	for name, c := range map[string]struct{ path, reason, detail string }{
		"missing":   {filepath.Join(t.TempDir(), "none.tar"), ReasonBundleUnreadable, "no such file"},
		"folder":    {t.TempDir(), ReasonBundleUnreadable, "is a directory"},
		"empty":     {tempFile(t, nil), ReasonNotABundle, "not a bundle"},
		"gzip":      {tempFile(t, targz(t, "bundle.json")), ReasonNotABundle, "not a bundle"},
		"other tar": {tempFile(t, plainTar.Bytes()), ReasonNotABundle, "not a bundle"},
		"newer":     {replace(`"formatVersion": 1`, `"formatVersion": 2`), ReasonBundleFormatUnsupported, "format 2"},
		"truncated": {tempFile(t, good[:len(good)-2000]), ReasonBundleDamaged, "cut short"},
		"extended":  {tempFile(t, slices.Concat(good, []byte{0})), ReasonBundleDamaged, "after the end"},
		"content":   {replace("kubelet "+hostArch, "kubeleT "+hostArch), ReasonBundleDamaged, "checksum"},
		"manifest":  {replace("v1.7.32", "v1.7.33"), ReasonBundleDamaged, "checksum"},
	} {
		t.Run(name, func(t *testing.T) {
			s := NewStore(t.TempDir())
			_, err := s.ImportBundle(t.Context(), c.path)
			wantFailure(t, err, c.reason, c.detail)
			wantFailure(t, err, c.reason, c.path)
			wantNothingKept(t, s)
		})
	}
}

func TestImportChecksEveryByteEachTime(t *testing.T) {
	spec := smallSpec(t, hostArch)
	s, _ := imported(t, spec)
	good, path := bundleBytes(t, spec), tempFile(t, nil)
	random := rand.New(rand.NewPCG(1, 2))
	for range 250 {
		offset, flipped := random.IntN(len(good)), bytes.Clone(good)
		flipped[offset] ^= 1 << random.IntN(8)
		for kind, data := range map[string][]byte{"flip": flipped, "cut": good[:offset]} {
			check(t, os.WriteFile(path, data, 0o600))
			if _, err := s.ImportBundle(t.Context(), path); !explained(err) {
				t.Fatalf("a %s at %d gave %v", kind, offset, err)
			}
		}
	}
}

// opening returns a manifest with a matching ID, as a careful forger would write it.
func opening(t testing.TB, manifestJSON []byte, rest ...member) []byte {
	t.Helper()
	var out bytes.Buffer
	check(t, writeArchive(&out, append(openingMembers(manifestJSON), rest...), true))
	return out.Bytes()
}

func TestImportRefusesBadManifests(t *testing.T) {
	files := untar(t, bytes.NewReader(bundleBytes(t, smallSpec(t, hostArch))))
	for name, c := range map[string]struct {
		edit   func(*manifest)
		detail string
	}{
		"entry path":      {func(m *manifest) { m.Entries[3].Path = "../escape" }, "not allowed"},
		"digest as path":  {func(m *manifest) { m.Entries[3] = entry{blobFolder + "../x", blob{"../x", 1}} }, "not allowed"},
		"repeated entry":  {func(m *manifest) { m.Entries[3] = m.Entries[4] }, "repeated"},
		"negative size":   {func(m *manifest) { m.Entries[3].Size = -1 }, "limit"},
		"huge entry":      {func(m *manifest) { m.Entries[3].Size = 8 << 30 }, "limit"},
		"many entries":    {func(m *manifest) { m.Entries = make([]entry, maxEntries+1) }, "more than 10000"},
		"file name":       {func(m *manifest) { m.Files[0].Name = "cni/../../sh" }, "not allowed"},
		"file is absent":  {func(m *manifest) { m.Files[0].Size++ }, "no entry"},
		"image name":      {func(m *manifest) { m.Images[0].Name = "a b" }, "not allowed"},
		"layer is absent": {func(m *manifest) { m.Entries = m.Entries[:len(m.Entries)-1] }, "incomplete"},
		"version":         {func(m *manifest) { m.Versions.Runc = "v1;reboot" }, "not a version"},
		"no format":       {func(m *manifest) { m.FormatVersion = 0 }, "format 1"},
	} {
		t.Run(name, func(t *testing.T) {
			var m manifest
			check(t, json.Unmarshal(files[manifestEntry], &m))
			c.edit(&m)
			raw, err := json.Marshal(m)
			check(t, err)
			var rest []member
			for _, e := range m.Entries {
				if data, ok := files[e.Path]; ok {
					rest = append(rest, textMember(e.Path, data))
				}
			}
			s := NewStore(t.TempDir())
			_, err = s.ImportBundle(t.Context(), tempFile(t, opening(t, raw, rest...)))
			wantFailure(t, err, ReasonBundleDamaged, c.detail)
			wantNothingKept(t, s)
		})
	}
}

func TestImportsShareACache(t *testing.T) {
	dir, path := t.TempDir(), tempFile(t, bundleBytes(t, smallSpec(t, hostArch)))
	var group errgroup.Group
	for range 6 {
		group.Go(func() error {
			s := NewStore(dir)
			bundle, err := s.ImportBundle(t.Context(), path)
			if err == nil {
				_, err = s.Node(t.Context(), Source{Bundle: bundle.ID}, Versions{}, hostArch)
			}
			return err
		})
	}
	check(t, group.Wait())
}

func TestImportBlamesTheRightThing(t *testing.T) {
	path := tempFile(t, bundleBytes(t, smallSpec(t, hostArch)))
	_, err := NewStore(path).ImportBundle(t.Context(), path)
	wantFailure(t, err, ReasonCacheFailed, "not a directory")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := NewStore(t.TempDir()).ImportBundle(ctx, path); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

func FuzzImportBundle(f *testing.F) {
	good := bundleBytes(f, smallSpec(f, hostArch))
	f.Add(good)
	f.Add(opening(f, []byte(`{"formatVersion":1}`)))
	s, path := NewStore(f.TempDir()), tempFile(f, nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		check(t, os.WriteFile(path, data, 0o600))
		_, err := s.ImportBundle(t.Context(), path)
		if (err == nil) != bytes.Equal(data, good) || (err != nil && !explained(err)) {
			t.Fatalf("got %v", err)
		}
	})
}

// FuzzManifest reaches the checks that the ID shields from FuzzImportBundle.
func FuzzManifest(f *testing.F) {
	_, raw, err := readManifest(bytes.NewReader(bundleBytes(f, smallSpec(f, hostArch))))
	check(f, err)
	f.Add(raw)
	f.Fuzz(func(t *testing.T, raw []byte) {
		m, _, err := readManifest(bytes.NewReader(opening(t, raw)))
		if err != nil {
			return
		}
		for _, file := range m.Files {
			if name := strings.TrimPrefix(file.Name, cniPrefix) + file.SHA256; strings.Contains(name, "/") || name[0] == '.' {
				t.Fatalf("accepted %+v", file)
			}
		}
	})
}
