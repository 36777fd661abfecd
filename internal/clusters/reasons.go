package clusters

// The reasons of the command line's own failures.
const (
	ReasonInvalidRequest  = "InvalidRequest"
	ReasonNotFound        = "NotFound"
	ReasonClusterExists   = "ClusterExists"
	ReasonAPIUnreachable  = "APIUnreachable"
	ReasonNodeNotReady    = "NodeNotReady"
	ReasonClusterPaused   = "ClusterPaused"
	ReasonClusterDeleting = "ClusterDeleting"
)
