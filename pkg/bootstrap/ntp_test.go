package bootstrap

import (
	"strings"
	"testing"
)

func TestNTPUsesTheRunningService(t *testing.T) {
	for running, c := range map[string]struct{ file, want string }{
		"chrony":            {"etc/chrony.conf", "# pool old.example\nmakestep 1 3\n\nserver a iburst\nserver b iburst\n"},
		"systemd-timesyncd": {"etc/systemd/timesyncd.conf.d/90-hawser.conf", "[Time]\nNTP=\nNTP=a b\n"},
	} {
		t.Run(running, func(t *testing.T) {
			s := newSandbox(t)
			// Every service is installed and disabled, and one of them runs.
			s.program("systemctl", `case $* in
*LoadState*) echo loaded ;;
*Id*) echo "$5" ;;
is-enabled*) echo disabled ;;
is-active*) echo active ;;
-q*) [ "$3" = `+running+`.service ] ;;
reset-failed*) ;;
*) printf '%s;' "$*" >>"$HAWSER_STEP_DIR/calls" ;;
esac`)
			writeFile(t, s.path("etc/chrony.conf"), "pool old.example\nmakestep 1 3\n", 0o644)
			before := s.tree()
			step := s.compile("#cloud-config\nntp: {servers: [a, b]}").Steps[0]
			step.Script = strings.ReplaceAll(step.Script, "/etc/", s.path("etc/"))
			s.mustRun(step, step)
			equal(t, readFile(t, s.path(c.file)), c.want)
			s.undo(step)
			equal(t, s.tree(), before)
			equal(t, strings.ReplaceAll(readFile(t, s.state+"/ntp/calls"), " "+running+".service", ""),
				"enable;restart;enable;restart;disable;restart;")
		})
	}
}
