package bootstrap

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

// awkwardText favours the bytes that mean something to a shell, YAML or Jinja.
func awkwardText(r *rand.Rand, anyByte bool) string {
	pieces := []string{"'", `"`, `\`, "$(id)", "`", "\n", " ", "*", "-", "{{", "{#", "#", ": ", "é", "\t", "END_INPUT", "%s", "\u2028", "\r"}
	var b strings.Builder
	for range 1 + r.IntN(8) {
		b.WriteString(pieces[r.IntN(len(pieces))])
		if c := byte(1 + r.IntN(255)); anyByte && c != '/' {
			b.WriteByte(c)
		}
	}
	return b.String()
}

func randomBytes(r *rand.Rand) []byte {
	data := make([]byte, r.IntN(300))
	for i := range data {
		data[i] = byte(r.IntN(256))
	}
	return data
}

func TestQuoteKeepsAnyText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	words := []string{""}
	for range 500 {
		words = append(words, awkwardText(r, true))
	}
	out := newSandbox(t).mustRun(Step{Name: "quote", Script: call(`printf '%s\0'`, words...)})
	equal(t, out, strings.Join(words, "\x00")+"\x00")
}

func TestWriteFilesKeepsAnyPathAndContent(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	s := newSandbox(t)
	var files []File
	want := map[string]string{}
	for i := range 16 {
		f := File{
			Path:    s.path(fmt.Sprint(i, awkwardText(r, true), "/", awkwardText(r, true))),
			Content: randomBytes(r), Mode: fs.FileMode(0o600 | r.IntN(0o200)), Append: r.IntN(2) == 0,
		}
		kept := ""
		if r.IntN(2) == 0 {
			old := string(randomBytes(r))
			writeFile(t, f.Path, old, 0o604)
			if f.Append {
				kept = old
			}
		}
		files = append(files, f)
		want[f.Path] = fmt.Sprintf("%s %s%s", f.Mode, kept, f.Content)
	}
	before := s.tree()
	step := WriteFiles("files", files)
	checkSteps(t, []Step{step})
	s.mustRun(step, step)
	after := s.tree()
	for path, description := range want {
		equal(t, after[strings.TrimPrefix(path, s.root)], description)
	}
	s.undo(step)
	equal(t, s.tree(), before)
}

func TestWriteFilesAppendsInOrderOnce(t *testing.T) {
	s := newSandbox(t)
	writeFile(t, s.path("real"), "0", 0o644)
	must(t, os.Symlink("real", s.path("link")))
	step := WriteFiles("files", []File{
		{Path: s.path("real"), Content: []byte("1"), Append: true},
		{Path: s.path("link"), Content: []byte("2"), Append: true},
	})
	s.mustRun(step, step)
	equal(t, readFile(t, s.path("real")), "012")
}

func TestUndoRestoresLinksAndKeepsOthersFiles(t *testing.T) {
	s := newSandbox(t)
	writeFile(t, s.path("real"), "old", 0o600)
	must(t, os.Symlink("real", s.path("link")))
	must(t, os.Symlink("nowhere", s.path("dangling")))
	want := s.tree()
	step := WriteFiles("files", []File{
		{Path: s.path("link"), Content: []byte("new"), Mode: 0o755 | fs.ModeSetuid},
		{Path: s.path("dangling")},
		{Path: s.path("a/b/c")},
	})
	s.mustRun(step)
	equal(t, s.tree()["/link"], "urwxr-xr-x new")
	equal(t, readFile(t, s.path("real")), "old")
	writeFile(t, s.path("a/theirs"), "x", 0o644)
	want["/a"], want["/a/theirs"] = "drwxr-xr-x ", "-rw-r--r-- x"
	s.undo(step)
	equal(t, s.tree(), want)
}

func TestWriteFilesMovesAFile(t *testing.T) {
	s := newSandbox(t)
	step := WriteFiles("files", []File{{Path: s.path("bin/kubelet"), From: s.path("upload"), Mode: 0o755}})
	writeFile(t, s.path("bin/kubelet"), "old", 0o700)
	before := s.tree()
	s.mustFail("is missing", step)
	writeFile(t, s.path("upload"), "new", 0o600)
	s.mustRun(step, step)
	equal(t, s.tree()["/bin/kubelet"], "-rwxr-xr-x new")
	s.undo(step)
	equal(t, s.tree(), before)
}

func TestFailedWriteIsUndone(t *testing.T) {
	for want, bad := range map[string]File{
		"not a regular file":   {Path: "folder"},
		"a file is in its":     {Path: "first/below"},
		"must exist first":     {Path: "new/owned", Owner: "no-such-user-here"},
		"the owner of":         {Path: "x", Owner: "-R"},
		"not a valid path":     {Path: "nul\x00"},
		"a source and content": {Path: "x", From: "/y", Append: true},
	} {
		t.Run(want, func(t *testing.T) {
			s := newSandbox(t)
			must(t, os.Mkdir(s.path("folder"), 0o755))
			before := s.tree()
			bad.Path = s.path(bad.Path)
			step := WriteFiles("files", []File{{Path: s.path("first")}, bad})
			s.mustFail(want, step)
			s.undo(step)
			equal(t, s.tree(), before)
		})
	}
}

func TestCloudConfigFiles(t *testing.T) {
	s := newSandbox(t)
	must(t, os.Symlink("linked", s.path("link")))
	s.mustRun(s.compile(`#cloud-config
write_files:
- {path: "@ROOT@/link", content: "{{ kept }}", permissions: 0600}
- {path: "@ROOT@/b64", content: "aG\n k=\n", encoding: B64, permissions: '755'}
- {path: "@ROOT@/gz", content: !!binary ` + gzipBase64(t, "hi") + `, encoding: gzip, permissions: 416}
- {path: "@ROOT@/both", content: ` + gzipBase64(t, "hi") + `, encoding: gzip+base64}
- {path: "@ROOT@/both", content: "!", append: yes}
- {path: "@ROOT@/empty"}
`).Steps...)
	tree := s.tree()
	delete(tree, "")
	equal(t, tree, map[string]string{
		"/link": "Lrwxrwxrwx linked", "/linked": "-rw------- {{ kept }}", "/b64": "-rwxr-xr-x hi",
		"/gz": "-rw-r----- hi", "/both": "-rw-r--r-- hi!", "/empty": "-rw-r--r-- ",
	})
}

func TestAddedLinesAreRemovedAlone(t *testing.T) {
	s := newSandbox(t)
	writeFile(t, s.path("keys"), "revoked\nshared", 0o640)
	body := "printf 'shared\\nours\\n' | " + call("add_lines", s.path("keys"), "0600", "") +
		"echo ours | " + call("add_lines", s.path("new"), "0600", "")
	step := undoableStep("lines", linesLibrary, body, "remove_added_lines")
	s.mustRun(step, step)
	equal(t, s.tree()["/keys"], "-rw-r----- revoked\nshared\nours\n")
	equal(t, s.tree()["/new"], "-rw------- ours\n")
	writeFile(t, s.path("keys"), "shared\nours\nrotated\n", 0o640)
	s.undo(step)
	equal(t, s.tree()["/keys"], "-rw-r----- shared\nrotated\n")
	wantAbsent(t, s.path("new"))
}
