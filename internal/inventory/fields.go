package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

const (
	defaultPort   = 22
	maxUserLength = 255

	roleControlPlane = "control-plane"
	roleWorker       = "worker"
)

var (
	dnsName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_-]{0,62}(\.[a-z0-9_][a-z0-9_-]{0,62})*\.?$`)
	// Resolvers disagree on what 192.0.2.011 or 192.2 means.
	dottedNumbers = regexp.MustCompile(`^[0-9.]+$`)
	notInName     = regexp.MustCompile(`[^a-z0-9.-]+`)
)

func parseIP(text string) (netip.Addr, bool) {
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	ip, err := netip.ParseAddr(text)
	ip = ip.Unmap()
	zone := strings.ToLower(ip.Zone())
	return ip, err == nil && !ip.IsUnspecified() && !ip.IsMulticast() && (zone == "" || dnsName.MatchString(zone))
}

func parseAddress(v value) (string, *Error) {
	if ip, ok := parseIP(v.text); ok {
		return ip.String(), nil
	}
	name := strings.ToLower(v.text)
	if len(name) <= validation.DNS1123SubdomainMaxLength && dnsName.MatchString(name) && !dottedNumbers.MatchString(name) {
		return name, nil
	}
	if v.text == "" {
		return "", fault(v.line, "the host has no address", "Add address: with its IP address or DNS name.")
	}
	if strings.Contains(v.text, "@") {
		// Not quoted, since user:password@host is a common way to write a login.
		return "", fault(v.line, "the address contains a user", "Give only the host in address, and the user in user.")
	}
	fix := "Write it like 192.0.2.11, 2001:db8::11 or node1.example.com."
	if _, port, err := net.SplitHostPort(v.text); err == nil && dottedNumbers.MatchString(port) {
		fix = "Give only the host in address, and the port in port."
	}
	return "", fault(v.line, "the address "+shown(v.text)+" is not a host's IP address or DNS name", fix)
}

func parsePort(v value) (int, *Error) {
	if v.text == "" {
		return defaultPort, nil
	}
	port, err := strconv.ParseUint(v.text, 10, 16)
	if err != nil || port == 0 {
		return 0, fault(v.line, "the port "+shown(v.text)+" is not valid", "Give a whole number from 1 to 65535.")
	}
	return int(port), nil
}

func parseName(v value, address string, port int) (string, *Error) {
	const rule = `It becomes a Node's name and a label's value: use at most 63 lower-case letters, digits, "-" and ".", ` +
		"with a letter or digit at each end and beside each dot."
	if v.text == "" {
		if name := deriveName(address, port); validName(name) {
			return name, nil
		}
		return "", fault(v.line, "no valid name can be made from the address "+shown(address), "Add a name. "+rule)
	}
	if validName(v.text) {
		return v.text, nil
	}
	fix := rule
	if near := tidyName(v.text); validName(near) && !secretKeyword.MatchString(v.text) {
		fix += fmt.Sprintf(" Try %q.", near)
	}
	return "", fault(v.line, "the name "+shown(v.text)+" is not valid", fix)
}

// deriveName must never change: a host with another name is another host to its cluster.
func deriveName(address string, port int) string {
	name := address
	if ip, ok := parseIP(address); ok {
		name = "host-" + strings.NewReplacer(".", "-", ":", "-").Replace(ip.String())
	}
	if name = tidyName(name); port != defaultPort {
		name += "-" + strconv.Itoa(port)
	}
	return name
}

func tidyName(text string) string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-.")
}

func validName(name string) bool {
	return len(name) <= validation.LabelValueMaxLength && len(validation.IsDNS1123Subdomain(name)) == 0
}

func parseUser(v value) (string, *Error) {
	if len(v.text) > maxUserLength || strings.ContainsFunc(v.text, func(r rune) bool { return r == ':' || !unicode.IsPrint(r) }) {
		// Not quoted, since it may be user:password.
		return "", fault(v.line, "the user is too long, or contains a colon or an invisible character", "Give only the login name.")
	}
	return cmp.Or(v.text, "root"), nil
}

func parseRole(v value) (string, *Error) {
	roles := []string{roleControlPlane, roleWorker}
	if v.text != "" && !slices.Contains(roles, v.text) {
		return "", fault(v.line, "unknown role "+shown(v.text), suggest(v.text, roles))
	}
	return v.text, nil
}

func parseNodeAddress(v value) (string, *Error) {
	if v.text == "" {
		return "", nil
	}
	ip, ok := parseIP(v.text)
	if !ok || ip.Zone() != "" {
		return "", fault(v.line, "the nodeAddress "+shown(v.text)+" is not a host's IP address",
			"Give the IP address that the host has on the cluster's network, without a prefix length.")
	}
	return ip.String(), nil
}

func parseHostKey(v value) (string, *Error) {
	if v.text == "" {
		return "", nil
	}
	key, err := ssh.ParseHostKey(v.text)
	if err != nil {
		return "", fault(v.line, err.Error(), "Give the content of the host's /etc/ssh/ssh_host_ed25519_key.pub as hostKey.")
	}
	return key, nil
}

func checkLabels(labels map[string]value) *Error {
	const rule = `at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end.`
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		label := labels[key]
		if len(validation.IsQualifiedName(key)) > 0 {
			return fault(label.line, "the label key "+shown(key)+" is not valid",
				`After an optional prefix such as "example.com/", use `+rule)
		}
		if len(validation.IsValidLabelValue(label.text)) > 0 {
			return fault(label.line, "the value of the label "+shown(key)+" is not valid", "Use "+rule)
		}
	}
	return nil
}
