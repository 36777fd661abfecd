package bootstrap

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	shortDevice = regexp.MustCompile(`^(x?[shv]d[a-z]\d*|sr\d+)$`)
	cloudDevice = regexp.MustCompile(`^(ami|root|swap|(ephemeral|ebs)[^:]*)$`)
	fstabWord   = regexp.MustCompile(`^\S*$`)
	fstabNumber = regexp.MustCompile(`^\d*$`)
)

// occupied are the folders that hold the journal, kubeadm or their settings by the time that bootstrap data runs.
var occupied = []string{"/etc", "/opt", "/opt/cni", "/run", "/usr", "/usr/local", "/usr/local/bin", "/var", "/var/lib", "/var/lib/hawser"}

// mount is a line of fstab.
type mount struct {
	source, target, kind, options, dump, pass string
}

func mountSteps(list value) []Step {
	var mounts []mount
	for _, v := range list.items() {
		m := readMount(v)
		if m.target == "" {
			// An entry with no mount point withdraws the earlier ones for its device.
			mounts = slices.DeleteFunc(mounts, func(earlier mount) bool { return earlier.source == m.source })
			continue
		}
		mounts = append(mounts, m)
	}
	if len(mounts) == 0 {
		return nil
	}
	var body strings.Builder
	for _, m := range mounts {
		body.WriteString(call("add_mount", m.source, m.target, m.kind, m.options, m.dump, m.pass))
	}
	return []Step{undoableStep("mounts", linesLibrary+mountsLibrary, body.String()+"reload_units\n", "restore_mounts")}
}

func readMount(v value) mount {
	fields := make([]value, 6)
	if items := v.items(); copy(fields, items) < len(items) || fields[0].line() == "" {
		v.refuse("Write [device, mount point, type, options, dump, pass]. The last four are optional.", "is not an fstab entry")
		return mount{}
	}
	m := mount{
		source:  fields[0].line(),
		target:  fields[1].line(),
		kind:    cmp.Or(fields[2].matching(fstabWord, "one word"), "auto"),
		options: cmp.Or(fields[3].matching(fstabWord, "one word"), "defaults,nofail,_netdev"),
		dump:    cmp.Or(fields[4].matching(fstabNumber, "a number"), "0"),
		pass:    cmp.Or(fields[5].matching(fstabNumber, "a number"), "2"),
	}
	if shortDevice.MatchString(m.source) {
		m.source = "/dev/" + m.source
	}
	switch {
	case m.target == "":
	case cloudDevice.MatchString(m.source):
		fields[0].refuse("Give a path, LABEL= or UUID=.", "is "+shown(m.source)+", a name that only a cloud can resolve")
	case m.kind == "swap":
	case !isFilePath(m.target):
		fields[1].refuse("Give an absolute path other than /.", "is not a mount point")
	case slices.Contains(occupied, path.Clean(m.target)):
		fields[1].refuse("Mount that disk before the host is given to Hawser, or mount a folder below it, such as /var/lib/etcd.",
			"is "+shown(m.target)+", which would hide what Hawser has installed")
	default:
		m.target = path.Clean(m.target)
	}
	return m
}
