package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"strconv"
	"strings"
)

// resolve applies defaults, and validates each host and the set of them.
func resolve(listed listing, logins *logins) ([]Host, *Error) {
	if err := checkListing(listed); err != nil {
		return nil, err
	}
	hosts := make([]Host, len(listed.hosts))
	names, endpoints := map[string]int{}, map[string]int{}
	for i, own := range listed.hosts {
		host, err := resolveHost(layered{own: own, defaults: listed.defaults})
		if err != nil {
			return nil, err
		}
		endpoint := net.JoinHostPort(strings.TrimSuffix(host.Address, "."), strconv.Itoa(host.Port))
		if first, taken := endpoints[endpoint]; taken {
			return nil, fault(own.line, fmt.Sprintf("%s is already listed on line %d", endpoint, first), "List each host once.")
		}
		if first, taken := names[host.Name]; taken {
			return nil, fault(own.line, fmt.Sprintf("the name %q is already used on line %d", host.Name, first),
				"Give each host a name of its own.")
		}
		hosts[i], names[host.Name], endpoints[endpoint] = host, own.line, own.line
	}
	// Last, so that faults in the file come before faults in the surroundings.
	for i, own := range listed.hosts {
		var err *Error
		if hosts[i].Credentials, err = logins.resolve(layered{own: own, defaults: listed.defaults}); err != nil {
			return nil, err
		}
	}
	return hosts, nil
}

func checkListing(listed listing) *Error {
	if len(listed.hosts) == 0 {
		return fault(0, "the inventory lists no hosts", hostsFix)
	}
	labels := 0
	for _, host := range listed.hosts {
		if labels += len(host.labels) + len(listed.defaults.labels); labels > maxLabels {
			return fault(host.line, fmt.Sprintf("the hosts have more than %d labels in all", maxLabels), "Use fewer labels.")
		}
	}
	return checkLabels(listed.defaults.labels)
}

// layered is a host's own settings over the defaults.
type layered struct{ own, defaults entry }

// get puts a setting that is absent on the host's own line.
func (l layered) get(key string) value {
	return cmp.Or(l.own.settings[key], l.defaults.settings[key], value{line: l.own.line})
}

func (l layered) trimmed(key string) value {
	setting := l.get(key)
	setting.text = strings.TrimSpace(setting.text)
	return setting
}

func (l layered) labels() map[string]string {
	merged := map[string]value{}
	maps.Copy(merged, l.defaults.labels)
	maps.Copy(merged, l.own.labels)
	labels := make(map[string]string, len(merged))
	for key, label := range merged {
		labels[key] = label.text
	}
	return labels
}

func resolveHost(from layered) (Host, *Error) {
	host := Host{Labels: from.labels()}
	var errs [8]*Error
	host.Address, errs[0] = parseAddress(from.trimmed(keyAddress))
	host.Port, errs[1] = parsePort(from.trimmed(keyPort))
	host.Name, errs[2] = parseName(from.trimmed(keyName), host.Address, host.Port)
	host.User, errs[3] = parseUser(from.trimmed(keyUser))
	host.Role, errs[4] = parseRole(from.trimmed(keyRole))
	host.NodeAddress, errs[5] = parseNodeAddress(from.trimmed(keyNodeAddress))
	host.HostKey, errs[6] = parseHostKey(from.trimmed(keyHostKey))
	errs[7] = checkLabels(from.own.labels)
	return host, cmp.Or(errs[:]...)
}
