package access

import (
	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/artifact"
)

// ArtifactsFor is what a cluster's hosts are given, and where it comes from.
func ArtifactsFor(cluster *infrav1.HawserCluster, kubernetesVersion string) (artifact.Source, artifact.Versions) {
	wanted := cluster.Spec.Artifacts
	return artifact.Source{Bundle: wanted.Bundle, Mirror: wanted.Mirror},
		artifact.Versions{Kubernetes: kubernetesVersion, Containerd: wanted.ContainerdVersion, Runc: wanted.RuncVersion, CNIPlugins: wanted.CNIPluginsVersion}
}
