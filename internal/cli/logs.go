package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/access"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/clusters"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/management"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/machine"
	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

// hostLog is the JSON of hawser logs. It has steps, or else a service and its log.
type hostLog struct {
	Host    string          `json:"host"`
	Steps   []machine.Entry `json:"steps,omitzero"`
	Service string          `json:"service,omitempty"`
	Log     string          `json:"log,omitempty"`
}

func (a *app) logsCommand() *cobra.Command {
	var result hostLog
	command := &cobra.Command{
		Use:     "logs HOST",
		Short:   "Show the steps that ran on a host and their output, with secrets hidden",
		Example: "  hawser logs rack1-07\n  hawser logs rack1-07 --service kubelet",
		Args:    one("host"),
	}
	output := addFormat(command)
	command.Flags().StringVar(&result.Service, "service", "", "show the log of this systemd `unit` instead, such as kubelet or containerd")
	lines := command.Flags().Uint16("lines", 200, "how many lines of a service's log to show")
	command.RunE = func(command *cobra.Command, arguments []string) error {
		result.Host = arguments[0]
		err := a.connect(command.Context(), management.Reading, func(ctx context.Context, connection *management.Connection) error {
			return result.read(ctx, connection.Client, a.key(result.Host), int(*lines))
		})
		switch {
		case err != nil:
		case *output == formatJSON:
			err = printJSON(a.Out, result)
		case result.Service == "" && len(result.Steps) == 0:
			a.say("Host %s has no journal: nothing has run there, or it has been cleaned.", result.Host)
		default:
			result.print(a.Out)
		}
		return err
	}
	return command
}

func (l *hostLog) read(ctx context.Context, c client.Client, key client.ObjectKey, lines int) error {
	host := &infrav1.HawserHost{}
	if err := c.Get(ctx, key, host); apierrors.IsNotFound(err) {
		return problem.New(clusters.ReasonNotFound, "Name a host as the inventory does. hawser status lists those in use.", "there is no host %s", key.Name)
	} else if err != nil {
		return err
	}
	secret, err := access.LoginSecret(ctx, c, host)
	if err != nil {
		return err
	}
	pool := ssh.NewPool()
	defer pool.Close()
	target := access.Target(host, secret)
	target.TrustOnFirstUse = false // This command could not pin the key.
	remote := pool.Client(host.Name, target)

	secrets := access.BootstrapSecrets(ctx, c, host)
	if l.Service != "" {
		l.Log, err = machine.ServiceLog(ctx, remote, l.Service, lines, secrets...)
	} else {
		l.Steps, err = machine.ReadJournal(ctx, remote, secrets...)
	}
	return err
}

func (l *hostLog) print(w io.Writer) {
	fmt.Fprint(w, l.Log)
	for _, entry := range l.Steps {
		result := "has not ended"
		if entry.ExitStatus != nil {
			result = fmt.Sprintf("exit status %d after %s", *entry.ExitStatus, entry.Ended.Sub(entry.Started))
		}
		fmt.Fprintf(w, "== %s/%s, started %s, %s\n", entry.Job, entry.Step, entry.Started.Format(time.RFC3339), result)
		if output := strings.TrimRight(entry.Output, "\n"); output != "" {
			fmt.Fprintln(w, output)
		}
	}
}
