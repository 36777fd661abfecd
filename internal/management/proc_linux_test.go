package management

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	. "github.com/onsi/gomega"
)

// procStat returns the fields after a process's name, or none if it has gone.
func procStat(pid int) []string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Fields(string(content[strings.LastIndexByte(string(content), ')')+1:]))
}

func running(pid int) bool {
	stat := procStat(pid)
	return len(stat) > 0 && stat[0] != "Z"
}

// children returns a process's children by the name that they were started under.
func children(parent int) map[string]int {
	found := map[string]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if stat := procStat(pid); len(stat) > 1 && stat[1] == strconv.Itoa(parent) {
			line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			name, _, _ := strings.Cut(string(line), "\x00")
			found[name] = pid
		}
	}
	return found
}

// listeners returns the TCP addresses on which a process listens. Any but 127.0.0.1 stays in the kernel's spelling.
func listeners(g Gomega, pid int) []string {
	sockets := map[string]bool{}
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		sockets[target] = true
	}
	var addresses []string
	for _, table := range []string{"tcp", "tcp6"} {
		content, _ := os.ReadFile("/proc/net/" + table)
		for line := range strings.Lines(string(content)) {
			const listening = "0A"
			if fields := strings.Fields(line); fields[3] == listening && sockets["socket:["+fields[9]+"]"] {
				host, hex, _ := strings.Cut(fields[1], ":")
				port, err := strconv.ParseUint(hex, 16, 16)
				g.Expect(err).NotTo(HaveOccurred())
				addresses = append(addresses, fmt.Sprint(strings.Replace(host, "0100007F", loopback, 1), ":", port))
				delete(sockets, "socket:["+fields[9]+"]") // A table that changes while it is read may repeat a line.
			}
		}
	}
	return addresses
}
