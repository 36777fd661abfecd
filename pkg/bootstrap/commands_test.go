package bootstrap

import (
	"bufio"
	"encoding/json"
	"syscall"
	"testing"
)

func (s *sandbox) runcmd(commands ...any) Step {
	s.t.Helper()
	list, err := json.Marshal(commands)
	must(s.t, err)
	return s.compile("#cloud-config\nruncmd: " + string(list)).Steps[0]
}

func TestCommandsAreOneScript(t *testing.T) {
	for name, c := range map[string]struct {
		commands []any
		want     string
	}{
		"no errexit":    {[]any{"false", "echo $unset on"}, "on\n"},
		"shared state":  {[]any{"x=1", "(exit 7)", "echo $? $x $#"}, "7 1 0\n"},
		"own errexit":   {[]any{"set -euC", "false && true", "echo on"}, "on\n"},
		"list form":     {[]any{[]any{"printf", "%s|", "a b", "$x'", 7}}, "a b|$x'|7|"},
		"if":            {[]any{"if true; then", "echo in", "fi"}, "in\n"},
		"here-document": {[]any{"cat <<END", "  echo text", "END", "echo out"}, "  echo text\nout\n"},
		"continuation":  {[]any{`echo a \`, "b |", "cat", "# note", "", "echo 'c", "d'"}, "a b\nc\nd\n"},
		"progress":      {[]any{":", `  cat "$HAWSER_PROGRESS"`, ":"}, "command 2 of 3\n"},
		"no input":      {[]any{"cat", "echo on"}, "on\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			equal(t, s.mustRun(s.runcmd(c.commands...)), c.want)
			wantAbsent(t, s.state+"/runcmd/commands.sh")
		})
	}
}

func TestSuccessOfCommands(t *testing.T) {
	s := newSandbox(t)
	s.mustFail("last", s.runcmd("true", "echo last; exit 3"))
	s.mustRun(s.runcmd(writeSentinel, "false"))
	// The sentinel of the run before must not count.
	s.mustFail("without writing", s.runcmd("false && "+writeSentinel, "true"))
	equal(t, s.progress(), "command 1 of 2")
}

func TestStoppedCommandsLeaveNoSecrets(t *testing.T) {
	s := newSandbox(t)
	writeFile(t, s.root+joinConfigPath, testJoin, 0o600)
	cmd := s.command("runcmd", s.runcmd("echo started; exec sleep 600").Script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	must(t, err)
	must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM))
	if cmd.Wait() == nil {
		t.Fatal("a stopped step succeeded")
	}
	wantAbsent(t, s.root+joinConfigPath)
	wantAbsent(t, s.state+"/runcmd/commands.sh")
}
