// Package progress shows what is happening on each host: in place on a terminal, and as a log of changes elsewhere.
package progress

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"
)

// Line is the state of one host.
type Line struct {
	Name, Text string
	Done       bool
}

// Board shows lines. It is not safe for concurrent use.
type Board struct {
	out   io.Writer
	start time.Time
	// size is nil when out is no terminal.
	size  func() (width, height int)
	shown map[string]string
	drawn int
}

// NewBoard returns a board that counts time from start.
func NewBoard(out io.Writer, start time.Time) *Board {
	board := &Board{out: out, start: start, shown: map[string]string{}}
	if file, ok := out.(*os.File); ok && IsTerminal(file) && os.Getenv("TERM") != "dumb" {
		board.size = func() (int, int) {
			if width, height, err := term.GetSize(descriptor(file)); err == nil && width > 0 && height > 0 {
				return width, height
			}
			return 80, 24
		}
	}
	return board
}

// IsTerminal reports whether a person is at the other end of a file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(descriptor(file)) }

func descriptor(file *os.File) int { return int(file.Fd()) }

// Show replaces the board's lines.
func (b *Board) Show(lines []Line) {
	nameWidth := 0
	for _, line := range lines {
		nameWidth = max(nameWidth, len(line.Name))
	}
	if b.size != nil {
		b.redraw(lines, nameWidth)
		return
	}
	for _, line := range lines {
		if b.shown[line.Name] != line.Text {
			b.shown[line.Name] = line.Text
			fmt.Fprintf(b.out, "%s  %-*s  %s\n", b.clock(), nameWidth, line.Name, oneLine(line.Text))
		}
	}
}

func (b *Board) redraw(lines []Line, nameWidth int) {
	width, height := b.size()
	busy := slices.DeleteFunc(slices.Clone(lines), func(line Line) bool { return line.Done })
	summary := fmt.Sprintf("%s  %d of %d hosts done", b.clock(), len(lines)-len(busy), len(lines))
	// Rows that scroll off the screen could not be drawn over.
	if room := max(height-2, 0); len(lines) > room {
		lines = busy[:min(len(busy), room)]
	}

	var screen strings.Builder
	if b.drawn > 0 {
		fmt.Fprintf(&screen, "\x1b[%dA", b.drawn)
	}
	row := func(text string) {
		runes := []rune(text)
		screen.WriteString("\r" + string(runes[:min(len(runes), width-1)]) + "\x1b[K\n")
	}
	for _, line := range lines {
		mark := "•"
		if line.Done {
			mark = "✓"
		}
		row(fmt.Sprintf("%s %-*s  %s", mark, nameWidth, line.Name, oneLine(line.Text)))
	}
	row(summary)
	b.drawn = len(lines) + 1
	fmt.Fprint(b.out, screen.String(), "\x1b[J")
}

func (b *Board) clock() string {
	seconds := int(time.Since(b.start).Seconds())
	return fmt.Sprintf("%2d:%02d", seconds/60, seconds%60)
}

// oneLine also drops control characters, since text from a host must not steer the terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
