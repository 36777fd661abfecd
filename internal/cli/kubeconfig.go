package cli

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/clusters"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/management"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
)

func (a *app) kubeconfigCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "kubeconfig NAME",
		Short:   "Print a cluster's administrator kubeconfig",
		Example: "  hawser kubeconfig prod > prod.kubeconfig",
		Args:    one("cluster"),
	}
	output := addFormat(command)
	command.RunE = func(command *cobra.Command, arguments []string) error {
		return a.connect(command.Context(), management.Reading, func(ctx context.Context, connection *management.Connection) error {
			view, err := clusters.Load(ctx, connection.Client, a.key(arguments[0]))
			if err != nil {
				return err
			}
			if view.Cluster == nil {
				return view.NotFound()
			}
			content, err := kubeconfig.FromSecret(ctx, connection.Client, view.Key)
			if apierrors.IsNotFound(err) {
				return problem.New(infrav1.ReasonWaitingForCluster, "Let hawser up finish first.", "cluster %s has no kubeconfig yet", view.Key.Name)
			} else if err != nil {
				return err
			}
			if *output == formatJSON {
				content, err := yaml.YAMLToJSON(content)
				if err != nil {
					return err
				}
				return printJSON(a.Out, json.RawMessage(content))
			}
			_, err = a.Out.Write(content)
			return err
		})
	}
	return command
}
