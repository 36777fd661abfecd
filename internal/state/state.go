// Package state is the folder in which the embedded management plane keeps everything.
package state

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
)

const (
	formatVersion = 1
	recordName    = "state.json"

	// ReasonUnusable is the reason of every error about the folder.
	ReasonUnusable = "StateFolderUnusable"
)

// ownNames are the entries that Hawser makes after the record.
var ownNames = []string{"artifacts", "etcd", "logs", "run"}

// Folder is the absolute path of a state folder.
type Folder string

// Record is the content of state.json.
type Record struct {
	FormatVersion int `json:"formatVersion"`
	// Management is where the management plane's programs came from. It is unset until they have been fetched.
	Management *Source `json:"management,omitempty"`
}

// Source is a bundle's ID or a mirror's URL. Neither means upstream.
type Source struct {
	Bundle string `json:"bundle,omitempty"`
	Mirror string `json:"mirror,omitempty"`
}

// Locate returns the given folder, or else the user's default one. It touches nothing.
func Locate(given string) (Folder, error) {
	if given == "" {
		given = os.Getenv("HAWSER_STATE_DIR")
	}
	if base := os.Getenv("XDG_STATE_HOME"); given == "" && filepath.IsAbs(base) {
		given = filepath.Join(base, "hawser")
	}
	if given == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", problem.New(ReasonUnusable, "Pass --state-dir.", "there is no default state folder: %v", err)
		}
		given = filepath.Join(home, ".local", "state", "hawser")
	}
	path, err := filepath.Abs(given)
	return Folder(path), err
}

// Path is the path of something in the folder.
func (f Folder) Path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

// Artifacts is the folder of the artifact cache.
func (f Folder) Artifacts() string { return f.Path("artifacts") }

// HasObjects reports whether a management plane has ever run here.
func (f Folder) HasObjects() bool {
	_, err := os.Stat(f.Path("etcd"))
	return !errors.Is(err, fs.ErrNotExist)
}

func (f Folder) hasRecord() bool {
	_, err := os.Lstat(f.Path(recordName))
	return err == nil
}

// Check refuses a folder whose record this release does not understand. A folder with none will do.
func (f Folder) Check() error {
	if !f.hasRecord() {
		return nil
	}
	_, err := f.Read()
	return err
}

// Create makes the folder unless it is one already. A folder with other files in it keeps its mode, since everything
// that Hawser puts there is private in itself.
func (f Folder) Create() error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return f.unusable(err)
	}
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return f.unusable(err)
	}
	if f.hasRecord() {
		return f.Check()
	}
	for _, entry := range entries {
		if slices.Contains(ownNames, entry.Name()) {
			return problem.New(ReasonUnusable, "Pass a new or empty folder as --state-dir.", "%s has no %s, but something called %s", f, recordName, entry.Name())
		}
	}
	if len(entries) == 0 {
		if err := os.Chmod(string(f), 0o700); err != nil { //nolint:gosec // A folder needs its x bit.
			return f.unusable(err)
		}
	}
	// A link, unlike a rename, leaves alone the record of a command that got here first.
	if err := f.write(Record{}, os.Link); err != nil && !errors.Is(err, fs.ErrExist) {
		return f.unusable(err)
	}
	return nil
}

// Read returns the record, and refuses one that this release does not understand.
func (f Folder) Read() (Record, error) {
	var record Record
	content, err := os.ReadFile(f.Path(recordName))
	if err != nil {
		return record, f.unusable(err)
	}
	// The version is read even if a newer format has changed the type of another field.
	err = json.Unmarshal(content, &record)
	if record.FormatVersion > formatVersion {
		return record, problem.New(ReasonUnusable, "Use a newer release of Hawser.",
			"%s has format %d, and this release reads up to %d", f, record.FormatVersion, formatVersion)
	}
	if err != nil || record.FormatVersion < 1 {
		return record, problem.New(ReasonUnusable, "Restore the file from a copy, or pass another --state-dir.", "%s is not Hawser's, or is damaged", f.Path(recordName))
	}
	return record, nil
}

// Write replaces the record. Only the holder of the management plane's lock may call it.
func (f Folder) Write(record Record) error {
	if err := f.write(record, os.Rename); err != nil {
		return f.unusable(err)
	}
	return nil
}

func (f Folder) write(record Record, place func(from, to string) error) error {
	record.FormatVersion = formatVersion
	draft, err := os.CreateTemp(string(f), ".state-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(json.NewEncoder(draft).Encode(record), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return place(draft.Name(), f.Path(recordName))
}

func (f Folder) unusable(err error) error {
	return problem.New(ReasonUnusable, "Pass a folder that you can write to as --state-dir.", "cannot use the state folder %s: %v", f, err)
}
