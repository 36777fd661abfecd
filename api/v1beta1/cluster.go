package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterFinalizer keeps a HawserCluster until its reservations are released.
const ClusterFinalizer = "infrastructure.cluster.x-k8s.io/hawser-cluster"

// EndpointHostAnnotation names the host whose address Hawser made the cluster's endpoint. Only that host can be the
// cluster's control plane.
const EndpointHostAnnotation = "infrastructure.cluster.x-k8s.io/hawser-endpoint-host"

// HawserClusterSpec says which hosts a cluster may use and how they are set up.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.controlPlaneEndpoint) || (has(self.controlPlaneEndpoint) && self.controlPlaneEndpoint == oldSelf.controlPlaneEndpoint)",message="controlPlaneEndpoint is in the cluster's certificates and cannot change"
type HawserClusterSpec struct {
	// controlPlaneEndpoint is where the cluster's API is reached, such as a load balancer. Without it Hawser uses the
	// address of the first reserved control-plane host, and the cluster can have only that one.
	// +optional
	ControlPlaneEndpoint APIEndpoint `json:"controlPlaneEndpoint,omitzero"`

	// hostSelector limits the hosts that the cluster may reserve. Without it, every host in the namespace will do.
	// +optional
	HostSelector *metav1.LabelSelector `json:"hostSelector,omitempty"`

	// artifacts says where programs and images come from. A change applies to hosts that are prepared after it.
	// +optional
	Artifacts Artifacts `json:"artifacts,omitzero"`

	// podNetwork is the network that Hawser sets up for pods.
	// +optional
	// +kubebuilder:default={}
	PodNetwork PodNetwork `json:"podNetwork,omitzero"`
}

// APIEndpoint is the address of a cluster's API.
type APIEndpoint struct {
	// host is an IP address or a DNS name.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="isIP(self) || self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')",message="must be an IP address or a lower-case DNS name, with no scheme or port"
	Host string `json:"host"`

	// port is a TCP port.
	// +optional
	// +kubebuilder:default=6443
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`
}

// Artifacts says where programs and images come from. The default is the upstream release addresses.
// +kubebuilder:validation:XValidation:rule="!(has(self.bundle) && has(self.mirror))",message="give a bundle or a mirror, not both"
type Artifacts struct {
	// bundle is the ID of a bundle that the manager has imported.
	// +optional
	// +kubebuilder:validation:MaxLength=71
	// +kubebuilder:validation:Pattern=`^sha256:[0-9a-f]{64}$`
	Bundle string `json:"bundle,omitempty"`

	// mirror is the URL of a server that holds each upstream file under MIRROR/UPSTREAM-HOST/PATH.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^https?://[^\s/@]+(/\S*)?$`
	Mirror string `json:"mirror,omitempty"`

	// containerdVersion is a release of containerd, 1.7 or later. The default is the bundle's, or Hawser's choice.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^v(1\.7|2\.[0-9]+)\.[0-9]+$`
	ContainerdVersion string `json:"containerdVersion,omitempty"`

	// runcVersion is a release of runc. The default is the bundle's, or Hawser's choice.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^v[0-9]+\.[0-9]+\.[0-9]+$`
	RuncVersion string `json:"runcVersion,omitempty"`

	// cniPluginsVersion is a release of the CNI plugins. The default is the bundle's, or Hawser's choice.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^v[0-9]+\.[0-9]+\.[0-9]+$`
	CNIPluginsVersion string `json:"cniPluginsVersion,omitempty"`
}

// PodNetworkType names a pod network.
// +kubebuilder:validation:Enum=flat;none
type PodNetworkType string

// The pod networks.
const (
	PodNetworkFlat PodNetworkType = "flat"
	PodNetworkNone PodNetworkType = "none"
)

// PodNetwork is the network that Hawser sets up for pods.
type PodNetwork struct {
	// type is flat, for hosts on one layer-2 segment, or none, to install a network of your own. flat takes its range
	// from the Cluster's spec.clusterNetwork.pods, which must be one IPv4 block.
	// +optional
	// +kubebuilder:default=flat
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="the pod network cannot change"
	Type PodNetworkType `json:"type,omitempty"`
}

// Initialization is how a provider tells Cluster API that its first provisioning is over.
type Initialization struct {
	// provisioned turns true once, when the object is ready for use.
	// +optional
	Provisioned *bool `json:"provisioned,omitempty"`
}

// HawserClusterStatus is the state of a cluster's endpoint and reservations.
type HawserClusterStatus struct {
	// conditions are Ready, HostsReserved and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// observedGeneration is the generation that this status describes.
	// +optional
	// +kubebuilder:validation:Minimum=0
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// initialization says whether the cluster has its endpoint.
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`

	// hosts is the number of hosts that the cluster holds.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Hosts int64 `json:"hosts"`
}

// HawserCluster reserves hosts for a Cluster and gives it an endpoint.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=cluster-api;hawser
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=".metadata.labels['cluster\\.x-k8s\\.io/cluster-name']"
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=".spec.controlPlaneEndpoint.host"
// +kubebuilder:printcolumn:name="Hosts",type=integer,JSONPath=".status.hosts"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="Reservations",type=string,JSONPath=".status.conditions[?(@.type=='HostsReserved')].reason"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type HawserCluster struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which hosts the cluster may use and how they are set up.
	// +optional
	// +kubebuilder:default={}
	Spec HawserClusterSpec `json:"spec,omitzero"`

	// status is the state of the endpoint and the reservations.
	// +optional
	Status HawserClusterStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions.
func (c *HawserCluster) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the conditions.
func (c *HawserCluster) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// HawserClusterList is a list of HawserClusters.
// +kubebuilder:object:root=true
type HawserClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HawserCluster `json:"items"`
}
