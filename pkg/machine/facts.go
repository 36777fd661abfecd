package machine

import (
	"context"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/ssh"
)

const (
	inspectTimeout = 25 * time.Second
	maxFactBytes   = 256
)

// Facts describe a host.
type Facts struct {
	Hostname, OS, Kernel string
	// Architecture is in Go's spelling where Hawser supports it.
	Architecture string
	CPUs         int64
	MemoryBytes  int64
	// Container says that the host is itself a system container.
	Container bool
	Addresses []Address

	defaultSource       netip.Addr
	systemd, cniConfig  bool
	missingPrograms     []string
	kubernetes, runtime []string // Signs that the host has one.
	journalFormat       string
	claim, owner        string
}

// Address is an IP address of a host, with the length of its network's prefix.
type Address struct {
	Prefix netip.Prefix
	Link   string
	MTU    int
}

// Inspect gathers a host's facts in one round trip. It changes nothing.
func Inspect(ctx context.Context, remote Remote) (*Facts, error) {
	output, err := run(ctx, remote, "gather facts", ssh.Command{Script: journalVariables() + scripts("facts"), Timeout: inspectTimeout})
	if err != nil {
		return nil, err
	}
	return parseFacts(output), nil
}

// parseFacts leaves a fact that it cannot read at its zero value, which the checks then report.
func parseFacts(output string) *Facts {
	values := map[string][]string{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		value = printable(value[:min(len(value), maxFactBytes)])
		if !slices.Contains(values[name], value) {
			values[name] = append(values[name], value)
		}
	}
	text := func(name string) string { return append(values[name], "")[0] }
	count := func(name string) int64 {
		number, _ := strconv.ParseInt(text(name), 10, 48)
		return max(0, number)
	}
	facts := &Facts{
		Hostname:        text("hostname"),
		OS:              text("os"),
		Kernel:          text("kernel"),
		Architecture:    goArchitecture(text("machine")),
		CPUs:            count("cpus"),
		MemoryBytes:     count("memory-kib") * 1024,
		Container:       text("container") == "yes",
		systemd:         text("systemd") == "yes",
		cniConfig:       text("cni-config") == "yes",
		missingPrograms: values["missing"],
		kubernetes:      values["kubernetes"],
		runtime:         values["runtime"],
		journalFormat:   text("journal-format"),
		claim:           text("claim"),
		owner:           text("owner"),
	}
	facts.defaultSource, _ = netip.ParseAddr(text("default-source"))
	for _, value := range values["address"] {
		if address, ok := parseAddress(value); ok {
			facts.Addresses = append(facts.Addresses, address)
		}
	}
	return facts
}

func parseAddress(value string) (Address, bool) {
	fields := strings.Fields(value)
	if len(fields) != 3 {
		return Address{}, false
	}
	prefix, prefixErr := netip.ParsePrefix(fields[0])
	mtu, mtuErr := strconv.Atoi(fields[2])
	return Address{Prefix: prefix, Link: fields[1], MTU: mtu}, prefixErr == nil && mtuErr == nil
}

func goArchitecture(machine string) string {
	switch machine {
	case "x86_64":
		return "amd64"
	case "aarch64":
		return "arm64"
	}
	return machine
}
