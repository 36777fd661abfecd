package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// HawserConfigTemplateResource is what each HawserConfig starts from.
type HawserConfigTemplateResource struct {
	// metadata holds the labels and annotations of each HawserConfig.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitzero"`

	// spec is the spec of each HawserConfig.
	// +optional
	// +kubebuilder:default={}
	Spec HawserConfigSpec `json:"spec"`
}

// HawserConfigTemplateSpec holds the template.
type HawserConfigTemplateSpec struct {
	// template is what each HawserConfig starts from.
	// +required
	Template HawserConfigTemplateResource `json:"template"`
}

// HawserConfigTemplate is the pattern from which a MachineSet makes HawserConfigs.
// A change applies to those that are made after it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api;hawser
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Owner",type=string,JSONPath=".metadata.ownerReferences[0].name"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type HawserConfigTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec HawserConfigTemplateSpec `json:"spec"`
}

// HawserConfigTemplateList is a list of HawserConfigTemplates.
// +kubebuilder:object:root=true
type HawserConfigTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HawserConfigTemplate `json:"items"`
}
