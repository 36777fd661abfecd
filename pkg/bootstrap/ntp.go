package bootstrap

import "regexp"

var serverPattern = regexp.MustCompile(`^[\w:][\w.:%-]{0,252}$`)

// ntpSteps takes the whole cloud-config, since an ntp key with no value already asks for a time service.
func ntpSteps(root value, node Node) []Step {
	v := root.get("ntp")
	v.allow("enabled", "servers")
	args := []string{"machine"}
	if node.Container {
		args[0] = "container"
	}
	for _, server := range v.get("servers").items() {
		args = append(args, server.matching(serverPattern, "a host name or an address"))
	}
	if v.node == nil || !v.get("enabled").boolean(true) {
		return nil
	}
	return []Step{undoableStep("ntp", ntpLibrary, call("set_up_ntp", args...), "restore_ntp")}
}
