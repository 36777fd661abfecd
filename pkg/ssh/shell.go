package ssh

import (
	"fmt"
	"strings"
)

// Quote returns text as one literal word for a POSIX shell. No shell word can hold a NUL
// byte, and Run refuses a script that has one.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

const (
	// remoteCommand is all that the login shell has to understand.
	remoteCommand = "/bin/sh"
	rootPath      = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin"
)

// The words of the marks that the host sends. Shells and head(1) may read ahead, so each
// piece of input is held back until a mark shows that the one before has been consumed.
const (
	markShell  = "shell"  // The launcher runs.
	markNoSudo = "nosudo" // It is not root and found no sudo.
	markRoot   = "root"   // The loader runs as root, and waits for the script.
	markBegin  = "begin"  // The script's input and output follow.
	markBeat   = "beat"   // The host checks that someone still listens.
	markEnd    = "end"    // The exit status follows the word.
)

// token is a random name for one run's marks.
type token string

// markPrefix begins with a rare byte, so live output is seldom held back as a possible mark.
func (t token) markPrefix() string { return "\x1e" + string(t) + ":" }

// mark is a command that prints a mark. It does not contain the mark, so ps cannot forge one.
func (t token) mark(word string) string {
	return fmt.Sprintf(`printf "\036%%s:%%s\n" %s "%s"`, t, word)
}

func (t token) sudoPrompt() string { return "password-" + string(t) }

// launcher is the login user's input: it becomes root and starts the loader. It is one
// compound command, so the shell has read all of it before any of it runs.
func (t token) launcher(scriptSize int, havePassword bool) string {
	sudo := "sudo -n"
	if havePassword {
		sudo = "sudo -S -p " + t.sudoPrompt()
	}
	// setsid gives the loader a process group of its own, which it can end safely.
	const isolate = `PATH=` + rootPath + `; HOME=~root; ` +
		`$(command -v setsid) env -i PATH="$PATH" HOME="$HOME" LC_ALL=C /bin/sh -c "$1" sh; exit $?`
	return fmt.Sprintf(`{
PATH=$PATH:%s LC_ALL=C; export PATH LC_ALL
%s
set -- /bin/sh -c %s sh %s
[ "$(id -u)" != 0 ] || exec "$@"
command -v sudo >/dev/null || { %s; exit 1; }
exec %s -- "$@"
}
`, rootPath, t.mark(markShell), Quote(isolate), Quote(t.loader(scriptSize)), t.mark(markNoSudo), sudo)
}

// loader reads the script and, only if all of it came, runs it between marks.
func (t token) loader(scriptSize int) string {
	// sshd signals nothing when a session without a terminal closes, but it does close the pipes.
	watchdog := `(trap "" PIPE; while sleep 1 2>/dev/null && kill -0 $$; do ` + t.mark(markBeat) + ` >&2 || ` +
		`{ trap "" TERM; kill -TERM -$$; sleep 5; kill -KILL -$$; exit; }; done) </dev/null >/dev/null & :`
	end := t.mark(markEnd + " $status")
	return strings.Join([]string{
		"umask 077",
		"cd /",
		t.mark(markRoot),
		fmt.Sprintf("hawser_script=$(head -c %d; echo .)", scriptSize),
		fmt.Sprintf("[ ${#hawser_script} -eq %d ] || exit 1", scriptSize+1),
		"hawser_script=${hawser_script%.}",
		t.mark(markBegin),
		t.mark(markBegin) + " >&2",
		watchdog,
		`(set -eu; eval "unset hawser_script; $hawser_script")`,
		"status=$?",
		end,
		end + " >&2",
		"kill $!",
		"exit $status",
	}, "; ")
}
