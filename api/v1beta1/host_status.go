package v1beta1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HostPhase sums up a host's state in one word.
// +kubebuilder:validation:Enum=Checking;Available;Provisioning;Running;Cleaning;Unreachable;Unfit;Maintenance;Quarantined
type HostPhase string

// The phases of a host. The first five are its usual round.
const (
	HostChecking     HostPhase = "Checking"
	HostAvailable    HostPhase = "Available"
	HostProvisioning HostPhase = "Provisioning"
	HostRunning      HostPhase = "Running"
	HostCleaning     HostPhase = "Cleaning"
	HostUnreachable  HostPhase = "Unreachable"
	HostUnfit        HostPhase = "Unfit"
	HostMaintenance  HostPhase = "Maintenance"
	HostQuarantined  HostPhase = "Quarantined"
)

// HawserHostStatus is what Hawser last saw on a host.
type HawserHostStatus struct {
	// conditions are Ready, Reachable, Fit and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// observedGeneration is the generation that this status describes.
	// +optional
	// +kubebuilder:validation:Minimum=0
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// phase sums up the host's state.
	// +optional
	Phase HostPhase `json:"phase,omitempty"`

	// step describes the work that is running on the host.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Step string `json:"step,omitempty"`

	// nodeAddress is the IP address that the host's Node has, or would have.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	NodeAddress string `json:"nodeAddress,omitempty"`

	// facts describe the host.
	// +optional
	Facts *HostFacts `json:"facts,omitempty"`

	// failure is why the latest work on the host failed.
	// +optional
	Failure *Failure `json:"failure,omitempty"`
}

// HostFacts describe a host.
type HostFacts struct {
	// hostname is the name that the host gives itself.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Hostname string `json:"hostname,omitempty"`

	// os is the distribution's name and version.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	OS string `json:"os,omitempty"`

	// kernel is the kernel's release.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Kernel string `json:"kernel,omitempty"`

	// architecture is the processor's architecture, such as amd64 or arm64.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Architecture string `json:"architecture,omitempty"`

	// cpus is the number of logical processors.
	// +optional
	// +kubebuilder:validation:Minimum=0
	CPUs int64 `json:"cpus,omitempty"`

	// memory is the amount of memory.
	// +optional
	Memory resource.Quantity `json:"memory,omitzero"`

	// container is true when the host is itself a system container.
	// +optional
	Container bool `json:"container,omitempty"`
}

// Failure says what went wrong and what to do about it. It holds no secrets.
type Failure struct {
	// reason is a stable name for this kind of failure.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Reason string `json:"reason"`

	// detail is what was seen.
	// +required
	// +kubebuilder:validation:MaxLength=4096
	Detail string `json:"detail"`

	// fix is what to do.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Fix string `json:"fix,omitempty"`

	// step is the step that failed.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Step string `json:"step,omitempty"`

	// output is the end of that step's output.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Output string `json:"output,omitempty"`

	// time is when the failure was last seen.
	// +optional
	Time metav1.Time `json:"time,omitzero"`
}

// Message is the failure as a condition's message.
func (f *Failure) Message() string {
	if f.Fix == "" {
		return f.Detail
	}
	return f.Detail + "\nFix: " + f.Fix
}
