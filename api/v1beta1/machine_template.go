package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// HawserMachineTemplateResource is what each HawserMachine starts from.
type HawserMachineTemplateResource struct {
	// metadata holds the labels and annotations of each HawserMachine.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitzero"`

	// spec is the spec of each HawserMachine.
	// +optional
	// +kubebuilder:default={}
	Spec MachineSettings `json:"spec"`
}

// HawserMachineTemplateSpec holds the template.
type HawserMachineTemplateSpec struct {
	// template is what each HawserMachine starts from.
	// +required
	Template HawserMachineTemplateResource `json:"template"`
}

// HawserMachineTemplate is the pattern from which a control plane or a MachineSet makes HawserMachines.
// A change applies to those that are made after it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api;hawser
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Owner",type=string,JSONPath=".metadata.ownerReferences[0].name"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type HawserMachineTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec HawserMachineTemplateSpec `json:"spec"`
}

// HawserMachineTemplateList is a list of HawserMachineTemplates.
// +kubebuilder:object:root=true
type HawserMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HawserMachineTemplate `json:"items"`
}
