package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// HawserClusterTemplateResource is what each HawserCluster starts from.
type HawserClusterTemplateResource struct {
	// metadata holds the labels and annotations of each HawserCluster.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitzero"`

	// spec is the spec of each HawserCluster.
	// +optional
	// +kubebuilder:default={}
	Spec HawserClusterSpec `json:"spec"`
}

// HawserClusterTemplateSpec holds the template.
type HawserClusterTemplateSpec struct {
	// template is what each HawserCluster starts from.
	// +required
	Template HawserClusterTemplateResource `json:"template"`
}

// HawserClusterTemplate is the pattern from which a ClusterClass makes HawserClusters.
// A change applies to those that are made after it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api;hawser
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Owner",type=string,JSONPath=".metadata.ownerReferences[0].name"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type HawserClusterTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec HawserClusterTemplateSpec `json:"spec"`
}

// HawserClusterTemplateList is a list of HawserClusterTemplates.
// +kubebuilder:object:root=true
type HawserClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HawserClusterTemplate `json:"items"`
}
