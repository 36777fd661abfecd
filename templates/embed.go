// Package templates holds the cluster templates, which clusterctl and the hawser command both render.
package templates

import _ "embed"

// Default is a cluster with a KubeadmControlPlane and one pool of workers that join by HawserConfig.
//
//go:embed cluster-template.yaml
var Default string
