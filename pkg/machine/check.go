package machine

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Check says why the holder of a token must not take the host. An empty token stands for any newcomer.
func (f *Facts) Check(token string) error {
	switch {
	case f.journalFormat != "" && f.journalFormat != journalFormat:
		return journalUnreadable()
	case token != "" && f.claim == token:
		return nil
	case f.journalFormat != "":
		return &Error{
			Reason: ReasonClaimedElsewhere,
			Detail: fmt.Sprintf("the host already runs Kubernetes or is set up to: Hawser holds it for cluster %s, from another state folder or management cluster", cmp.Or(f.owner, "unknown")),
			Fix:    "Remove it from that cluster first (hawser down or hawser scale, with that state folder), or use another host.",
		}
	case len(f.kubernetes) > 0:
		return &Error{
			Reason: ReasonKubernetesPresent,
			Detail: "the host already runs Kubernetes: " + firstSigns(f.kubernetes),
			Fix:    "Use another host, or remove that installation with the tool that made it. Hawser destroys nothing that is not its own.",
		}
	case len(f.runtime) > 0:
		return &Error{
			Reason: ReasonRuntimePresent,
			Detail: "the host already has a container runtime: " + firstSigns(f.runtime),
			Fix:    "Use another host, or remove the runtime and its data. Hawser installs its own containerd.",
		}
	}
	return f.checkSystem()
}

// CheckHeld says why the host is not, or is no longer, the one that was claimed with a token.
func (f *Facts) CheckHeld(token string) error {
	if f.claim != token {
		return claimLost()
	}
	return f.Check(token)
}

func (f *Facts) checkSystem() error {
	switch {
	case !f.systemd:
		return &Error{Reason: ReasonUnsupportedHost, Detail: "the host was not booted with systemd", Fix: "Use a distribution with systemd."}
	case f.Architecture != "amd64" && f.Architecture != "arm64":
		return &Error{Reason: ReasonUnsupportedHost, Detail: fmt.Sprintf("the host's architecture is %q", f.Architecture), Fix: "Use an amd64 or arm64 host."}
	case len(f.missingPrograms) > 0:
		return &Error{
			Reason: ReasonProgramMissing,
			Detail: "the host lacks these programs: " + strings.Join(f.missingPrograms, ", "),
			Fix:    "Install them from the distribution. ip is in the package iproute2 or iproute, and flock in util-linux.",
		}
	}
	return nil
}

func firstSigns(signs []string) string { return strings.Join(signs[:min(len(signs), 3)], ", ") }

// NodeAddress chooses the address of the host's Node: the wanted one if that is valid, or else one that the host was
// reached at, or else the source of its default route.
func (f *Facts) NodeAddress(wanted netip.Addr, reachedAt []netip.Addr) (Address, error) {
	candidates, detail := append(slices.Clone(reachedAt), f.defaultSource), "the host has neither its SSH address nor a default route"
	if wanted.IsValid() {
		candidates, detail = []netip.Addr{wanted}, fmt.Sprintf("no interface of the host has the node address %s", wanted)
	}
	for _, candidate := range candidates {
		if i := slices.IndexFunc(f.Addresses, func(a Address) bool { return a.Prefix.Addr() == candidate.Unmap() }); i >= 0 {
			return f.Addresses[i], nil
		}
	}
	var own []string
	for _, address := range f.Addresses[:min(len(f.Addresses), 10)] {
		own = append(own, fmt.Sprintf("%s (%s)", address.Prefix.Addr(), address.Link))
	}
	return Address{}, &Error{
		Reason: ReasonNoNodeAddress,
		Detail: detail,
		Fix:    "Set nodeAddress to one of the host's addresses: " + cmp.Or(strings.Join(own, ", "), "it has none") + ".",
	}
}
