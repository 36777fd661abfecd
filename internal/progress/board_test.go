package progress

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

var clock = regexp.MustCompile(` ?\d+:\d\d`)

// show returns what one call writes, with T for the clock.
func show(board *Board, lines ...Line) string {
	var out strings.Builder
	board.out = &out
	board.Show(lines)
	return clock.ReplaceAllString(out.String(), "T")
}

func terminal(width, height int) *Board {
	board := NewBoard(nil, time.Now())
	board.size = func() (int, int) { return width, height }
	return board
}

func TestAFileGetsALinePerChange(t *testing.T) {
	g := NewWithT(t)
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	g.Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	board := NewBoard(file, time.Now())
	a, long := Line{Name: "a", Text: "joining"}, Line{Name: "long", Text: "sending"}
	g.Expect(show(board, a, long)).To(Equal("T  a     joining\nT  long  sending\n"))
	g.Expect(show(board, a, long)).To(BeEmpty())
	g.Expect(show(board, Line{"a", "Ready", true}, long)).To(Equal("T  a     Ready\n"))
}

func TestATerminalIsDrawnOver(t *testing.T) {
	g, board := NewWithT(t), terminal(80, 24)
	g.Expect(show(board, Line{"a", "Ready", true}, Line{"bb", "joining", false})).
		To(Equal("\r✓ a   Ready\x1b[K\n\r• bb  joining\x1b[K\n\rT  1 of 2 hosts done\x1b[K\n\x1b[J"))
	g.Expect(show(board)).To(Equal("\x1b[3A\rT  0 of 0 hosts done\x1b[K\n\x1b[J"))
	g.Expect(show(board)).To(HavePrefix("\x1b[1A"))
}

func TestRowsNeverWrapOrScroll(t *testing.T) {
	g := NewWithT(t)
	g.Expect(show(terminal(10, 24), Line{Name: "a", Text: "éééééééééé"})).To(HavePrefix("\r• a  éééé\x1b[K\n"))

	lines := []Line{{"a", "Ready", true}, {"b", "x", false}, {"c", "x", false}, {"d", "x", false}}
	g.Expect(show(terminal(80, 4), lines...)).To(Equal("\r• b  x\x1b[K\n\r• c  x\x1b[K\n\rT  1 of 4 hosts done\x1b[K\n\x1b[J"))
	g.Expect(show(terminal(1, 1), lines...)).To(Equal("\r\x1b[K\n\x1b[J"))
}

func TestAHostsTextCannotSteerTheTerminal(t *testing.T) {
	NewWithT(t).Expect(show(NewBoard(nil, time.Now()), Line{Name: "a", Text: "one\r\n\ttwo\x1b[2J\a"})).To(Equal("T  a  one two [2J\n"))
}
