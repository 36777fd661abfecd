package lab

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	recordVersion = 1
	idPrefix      = "hawser-"

	recordName    = "lab.json"
	keyName       = "lab-key"
	inventoryName = "inventory.yaml"
	// The underscore keeps "go test ./..." out of a folder that only root can read.
	hostsName = "_hosts"
)

// ownNames is all that a lab makes in its folder. The record is last, so that a removal can be resumed.
func ownNames() []string { return []string{hostsName, keyName, inventoryName, recordName} }

// record is everything needed to find and remove a lab. One copy is in the lab's folder,
// and one in the registry, where labs with other folders find it after a crash.
type record struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Dir     string `json:"dir"`
	MadeDir bool   `json:"madeDir"`
	Image   string `json:"image"`
	Detach  bool   `json:"detach"`
	// Keeper holds the bridge's namespace. The lab is live for as long as it runs.
	Keeper  process  `json:"keeper"`
	Cgroups []cgroup `json:"cgroups"`
}

func newRecord(name, image string, opts Options) (record, error) {
	id := idPrefix + name + "-" + strings.ToLower(rand.Text()[:10])
	dir := opts.Dir
	if dir == "" {
		dir = filepath.Join(os.TempDir(), id)
	}
	dir, err := canonical(dir)
	return record{Version: recordVersion, ID: id, Dir: dir, Image: image, Detach: opts.Detach}, err
}

func readRecord(path string) (record, error) {
	var rec record
	if err := readJSON(path, &rec); err != nil {
		return rec, err
	}
	if rec.Version != recordVersion || !strings.HasPrefix(rec.ID, idPrefix) || filepath.Base(rec.ID) != rec.ID {
		return rec, fmt.Errorf("%s is not a lab record of version %d: use another folder, or the program that wrote it", path, recordVersion)
	}
	return rec, nil
}

func recordIn(dir string) (record, error) {
	rec, err := readRecord(filepath.Join(dir, recordName))
	if err == nil && rec.Dir != dir {
		err = fmt.Errorf("%s is a copy of the lab in %s: use that folder, or delete the copy", dir, rec.Dir)
	}
	return rec, err
}

func (r *record) running() error {
	if !r.Keeper.alive() {
		return fmt.Errorf("%w in %s", ErrNotRunning, r.Dir)
	}
	return nil
}

func (r *record) registryFile() string { return filepath.Join(registryDir, r.ID+".json") }

func (r *record) save() error {
	if err := writeJSON(r.registryFile(), r); err != nil {
		return err
	}
	if err := makeOpenDir(r.Dir); err != nil {
		return err
	}
	return writeJSON(filepath.Join(r.Dir, recordName), r)
}

func readJSON[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

func writeJSON[T any](path string, value *T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	partial := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".partial")
	if err := os.WriteFile(partial, data, 0o600); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// canonical gives a folder, which need not exist, the same name however it is reached.
func canonical(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if !errors.Is(err, os.ErrNotExist) {
		return resolved, err
	}
	parent, err := canonical(filepath.Dir(dir))
	return filepath.Join(parent, filepath.Base(dir)), err
}
