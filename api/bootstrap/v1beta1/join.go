package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// FileSecretType is the only type of Secret that a file may take its content from, so that no other Secret is sent to
// a host.
const FileSecretType = "bootstrap.cluster.x-k8s.io/hawser-file" //nolint:gosec // A type name, not a credential.

// File is a file to write on the host.
// +kubebuilder:validation:XValidation:rule="!(has(self.content) && has(self.contentFrom))",message="give content or contentFrom, not both"
type File struct {
	// path is the file's absolute path. Missing folders are made.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^/[^\x00\n]*[^/\x00\n]$`
	Path string `json:"path"`

	// content is written as it stands: nothing in it is expanded.
	// +optional
	// +kubebuilder:validation:MaxLength=262144
	Content string `json:"content,omitempty"`

	// contentFrom takes the content from a Secret of type bootstrap.cluster.x-k8s.io/hawser-file.
	// +optional
	ContentFrom *SecretKeyReference `json:"contentFrom,omitempty"`

	// permissions is the file's mode in octal. The default is 0644, or 0600 with contentFrom.
	// +optional
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:Pattern=`^0?[0-7]{3}$`
	// +kubebuilder:validation:XValidation:rule="!self.endsWith('000')",message="a mode of 000 is not supported; use 0400"
	Permissions string `json:"permissions,omitempty"`

	// owner is USER or USER:GROUP. The default is root.
	// +optional
	// +kubebuilder:validation:MaxLength=129
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_][A-Za-z0-9_.-]*(:[A-Za-z0-9_][A-Za-z0-9_.-]*)?$`
	Owner string `json:"owner,omitempty"`
}

// SecretKeyReference names one key of a Secret in the same namespace.
type SecretKeyReference struct {
	// name is the Secret's name.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// key is a key of the Secret's data.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key"`
}

// Kubelet holds one node's own kubelet settings.
type Kubelet struct {
	// config holds fields of KubeletConfiguration, such as maxPods, that are merged over the cluster's.
	// +optional
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Config *runtime.RawExtension `json:"config,omitempty"`

	// extraArgs are added to kubelet's command line.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	ExtraArgs []Argument `json:"extraArgs,omitempty"`
}

// Argument is a flag of kubelet.
type Argument struct {
	// name is the flag's name, without dashes in front.
	// +required
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[a-z][a-z0-9-]*$`
	// +kubebuilder:validation:XValidation:rule="self != 'node-labels'",message="use nodeLabels"
	Name string `json:"name"`

	// value is the flag's value. kubeadm cannot pass on spaces, quotes or backslashes; use config for such values.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^[^\s"'\\]*$`
	Value string `json:"value"`
}

// LabelValue is the value of a label or a taint.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`
type LabelValue string

// Taint keeps pods that do not tolerate it off the Node.
type Taint struct {
	// key has the form of a label key.
	// +required
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`
	Key string `json:"key"`

	// value has the form of a label value.
	// +optional
	Value LabelValue `json:"value,omitempty"`

	// effect is what happens to pods that do not tolerate the taint.
	// +required
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	Effect corev1.TaintEffect `json:"effect"`
}

// Step is a script that runs as root on the host. Cleaning the host does not undo it.
type Step struct {
	// name stands for the step in progress and failures.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// run is a script for `sh -e`.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	Run string `json:"run"`

	// timeoutSeconds ends an attempt that runs longer.
	// +optional
	// +kubebuilder:default=300
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=86400
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`

	// retries is how many more attempts follow a failed one.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Retries int32 `json:"retries,omitempty"`

	// ignoreError goes on to the next step when every attempt has failed.
	// +optional
	IgnoreError bool `json:"ignoreError,omitempty"`
}
