package state

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
)

func mode(g Gomega, path string) fs.FileMode {
	info, err := os.Stat(path)
	g.Expect(err).NotTo(HaveOccurred())
	return info.Mode().Perm()
}

func TestLocate(t *testing.T) {
	t.Chdir("/")
	for _, c := range []struct{ given, variable, xdg, want string }{
		{"given", "/variable", "/xdg", "/given"},
		{"", "/variable", "/xdg", "/variable"},
		{"", "", "/xdg", "/xdg/hawser"},
		{"", "", "relative", "/home/u/.local/state/hawser"},
		{"", "", "", "/home/u/.local/state/hawser"},
	} {
		t.Setenv("HOME", "/home/u")
		t.Setenv("HAWSER_STATE_DIR", c.variable)
		t.Setenv("XDG_STATE_HOME", c.xdg)
		NewWithT(t).Expect(Locate(c.given)).To(Equal(Folder(c.want)))
	}
	t.Setenv("HOME", "")
	NewWithT(t).Expect(Locate("")).Error().To(HaveField("Fix", "Pass --state-dir."))
}

func TestCreateByManyCommandsAtOnce(t *testing.T) {
	g, folder := NewWithT(t), Folder(filepath.Join(t.TempDir(), "a b", "state"))
	var group errgroup.Group
	for range 20 {
		group.Go(folder.Create)
	}
	g.Expect(group.Wait()).To(Succeed())
	g.Expect(os.ReadDir(string(folder))).To(HaveLen(1))
	g.Expect(mode(g, string(folder))).To(BeEquivalentTo(0o700))
	g.Expect(mode(g, folder.Path("state.json"))).To(BeEquivalentTo(0o600))
	g.Expect(folder.HasObjects()).To(BeFalse())
}

func TestTheRecordKeepsItsFormatAndOutlastsCreate(t *testing.T) {
	g, folder := NewWithT(t), Folder(t.TempDir())
	g.Expect(folder.Write(Record{Management: &Source{Bundle: "sha256:1"}})).To(Succeed())
	g.Expect(folder.Create()).To(Succeed())
	g.Expect(os.ReadFile(folder.Path("state.json"))).To(MatchJSON(`{"formatVersion": 1, "management": {"bundle": "sha256:1"}}`))
	g.Expect(folder.Read()).To(HaveField("Management.Bundle", "sha256:1"))
}

func TestOnlyAnEmptyFolderIsMadePrivate(t *testing.T) {
	g, empty, used := NewWithT(t), Folder(t.TempDir()), Folder(t.TempDir())
	g.Expect(os.WriteFile(used.Path("notes"), nil, 0o644)).To(Succeed())
	for folder, want := range map[Folder]fs.FileMode{empty: 0o700, used: 0o755} {
		g.Expect(os.Chmod(string(folder), 0o755)).To(Succeed())
		g.Expect(folder.Create()).To(Succeed())
		g.Expect(mode(g, string(folder))).To(Equal(want))
	}
}

func TestSomeoneElsesFilesAreRefused(t *testing.T) {
	for _, c := range []struct{ name, content, detail string }{
		{"run", "", "something called run"},
		{"etcd", "", "something called etcd"},
		{"state.json", "", "is damaged"},
		{"state.json", `{"terraform": true}`, "is not Hawser's"},
		{"state.json", `{"formatVersion": 2}`, "has format 2"},
		{"state.json", `{"formatVersion": 2, "management": ["of another shape"]}`, "has format 2"},
	} {
		g, folder := NewWithT(t), Folder(t.TempDir())
		g.Expect(os.WriteFile(folder.Path(c.name), []byte(c.content), 0o600)).To(Succeed())
		g.Expect(folder.Create()).To(And(MatchError(ContainSubstring(c.detail)), HaveField("Reason", ReasonUnusable)))
		g.Expect(os.ReadDir(string(folder))).To(HaveLen(1))
		g.Expect(os.ReadFile(folder.Path(c.name))).To(BeEquivalentTo(c.content))
		g.Expect(Folder(folder.Path(c.name)).Create()).To(MatchError(ContainSubstring("not a directory")))
	}
}

func TestChangesTakeTurns(t *testing.T) {
	g, folder := NewWithT(t), Folder(t.TempDir())
	var order []string
	step := func(name string) func() error {
		return func() error {
			order = append(order, name)
			return nil
		}
	}
	var second errgroup.Group
	g.Expect(folder.Exclusively(t.Context(), func() { t.Error("waited for nobody") }, func() error {
		ctx, interrupt := context.WithCancel(t.Context())
		g.Expect(folder.Exclusively(ctx, interrupt, step("interrupted"))).To(MatchError(context.Canceled))
		waiting := make(chan struct{})
		second.Go(func() error { return folder.Exclusively(t.Context(), func() { close(waiting) }, step("second")) })
		<-waiting
		return step("first")()
	})).To(Succeed())
	g.Expect(second.Wait()).To(Succeed())
	g.Expect(order).To(Equal([]string{"first", "second"}))
}
