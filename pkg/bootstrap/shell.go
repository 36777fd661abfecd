package bootstrap

import (
	_ "embed" // The fixed half of each script is a file, so that shellcheck sees it.
	"encoding/base64"
	"strings"
)

var (
	//go:embed scripts/files.sh
	filesLibrary string
	//go:embed scripts/commands.sh
	commandsLibrary string
	//go:embed scripts/hook.sh
	hookRunner string
	//go:embed scripts/lines.sh
	linesLibrary string
	//go:embed scripts/users.sh
	usersLibrary string
	//go:embed scripts/ntp.sh
	ntpLibrary string
	//go:embed scripts/disks.sh
	disksLibrary string
	//go:embed scripts/mounts.sh
	mountsLibrary string
)

// Quote returns s as one word of POSIX sh. No shell word can hold a NUL byte, so s must have none.
func Quote(s string) string {
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// call returns a line that runs a command with literal arguments.
func call(command string, args ...string) string {
	words := []string{command}
	for _, arg := range args {
		words = append(words, Quote(arg))
	}
	return strings.Join(words, " ") + "\n"
}

// callWithInput is call with input, in base64, on the command's standard input. There no process list shows it.
func callWithInput(input []byte, command string, args ...string) string {
	const width = 76
	var b strings.Builder
	// The delimiter has a character that base64 lacks.
	b.WriteString(strings.TrimSuffix(call(command, args...), "\n") + " <<'END_INPUT'\n")
	for rest := base64.StdEncoding.EncodeToString(input); rest != ""; {
		n := min(width, len(rest))
		b.WriteString(rest[:n] + "\n")
		rest = rest[n:]
	}
	b.WriteString("END_INPUT\n")
	return b.String()
}
