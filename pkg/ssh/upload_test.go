package ssh

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"
	"time"

	. "github.com/onsi/gomega"
)

func fileOf(path string, data []byte) File {
	return File{Path: path, Mode: 0o750, Size: int64(len(data)), SHA256: fmt.Sprintf("%x", sha256.Sum256(data)), Content: bytes.NewReader(data)}
}

func TestUpload(t *testing.T) {
	g := NewWithT(t)
	client := startServer(t).client(t)
	path := filepath.Join(t.TempDir(), "new", "it's $(a) \\ folder", "-file")
	for _, data := range [][]byte{randomBytes(3 << 20), {}, []byte("kept")} {
		g.Expect(client.Upload(t.Context(), fileOf(path, data))).To(Succeed())
		g.Expect(os.ReadFile(path)).To(Equal(data))
	}
	g.Expect(os.Stat(path)).To(HaveField("Mode()", fs.FileMode(0o750)))
	g.Expect(os.Stat(filepath.Dir(path))).To(HaveField("Mode()", WithTransform(fs.FileMode.Perm, Equal(fs.FileMode(0o755)))))

	damaged := fileOf(path, []byte("good"))
	damaged.Content = bytes.NewReader([]byte("evil"))
	g.Expect(client.Upload(t.Context(), damaged)).To(failWith(ReasonChecksumMismatch, damaged.SHA256))
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo("kept"))
	g.Expect(os.ReadDir(filepath.Dir(path))).To(HaveLen(1))

	g.Expect(client.Upload(t.Context(), fileOf(filepath.Dir(path), nil))).To(MatchError(ContainSubstring("is a folder")))
	g.Expect(client.Upload(t.Context(), fileOf("relative", nil))).To(MatchError(ContainSubstring("absolute")))
	g.Expect(client.Upload(t.Context(), File{Path: path})).To(MatchError(ContainSubstring("SHA-256")))
}

func TestFailedUploadLeavesNothing(t *testing.T) {
	data := randomBytes(1 << 20)
	stuck, _ := io.Pipe()
	t.Cleanup(func() { _ = stuck.Close() })
	for name, test := range map[string]struct {
		rest io.Reader
		want OmegaMatcher
	}{
		"short":      {bytes.NewReader(nil), failWith(ReasonChecksumMismatch, "1000 bytes")},
		"long":       {bytes.NewReader(data), failWith(ReasonChecksumMismatch)},
		"unreadable": {iotest.ErrReader(fs.ErrPermission), MatchError(fs.ErrPermission)},
		"stalled":    {stuck, failWith(ReasonTimeout, "stalled")},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			host, folder := startServer(t), t.TempDir()
			client := host.client(t)
			client.limits.stall = 2 * time.Second
			file := fileOf(filepath.Join(folder, "a", "b", "file"), data)
			file.Content = io.MultiReader(bytes.NewReader(data[:1000]), test.rest)
			g.Expect(client.Upload(t.Context(), file)).To(test.want)
			g.Eventually(host.sessions.Load, time.Minute).Should(BeZero())
			g.Expect(os.ReadDir(folder)).To(BeEmpty())
		})
	}
}
