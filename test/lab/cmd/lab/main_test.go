package main

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestParseLeavesAProgramItsFlags(t *testing.T) {
	for line, want := range map[string][]string{
		"up 3":                       {"out/lab", "up", "3"},
		"up 3 --dir d":               {"d", "up", "3"},
		"--dir=d down":               {"d", "down"},
		"run --dir d ls --dir e -l":  {"d", "run", "ls", "--dir", "e", "-l"},
		"run -- ls --help":           {"out/lab", "run", "ls", "--help"},
		"exec h1 --dir d -- ls -- x": {"d", "exec", "h1", "ls", "--", "x"},
	} {
		call, err := parse(strings.Fields(line))
		if got := append([]string{call.dir, call.command}, call.args...); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q and %v, want %q", line, got, err, want)
		}
	}
}

func TestParseRefusesBadUsage(t *testing.T) {
	for _, line := range []string{"", "boot", "up", "up 1 2", "run", "exec h1", "kill", "down h1", "down --force", "down --dir="} {
		_, err := parse(strings.Fields(line))
		if _, ok := errors.AsType[usageError](err); !ok {
			t.Errorf("%q: got %v", line, err)
		}
	}
}
