package bootstrap

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const (
	disksTimeout = 30 * time.Minute
	gptTable     = "gpt"
	linuxType    = "83"
	basicData    = "ebd0a0a2-b9e5-4433-87c0-68b6b72699c7"
	deviceWhat   = "the absolute path of a device, such as /dev/disk/by-id/NAME"
)

var (
	devicePattern    = regexp.MustCompile(`^/.+$`)
	tablePattern     = regexp.MustCompile(`^(mbr|gpt)?$`)
	percentPattern   = regexp.MustCompile(`^(100|[1-9]\d?)$`)
	mbrTypePattern   = regexp.MustCompile(`^[0-9a-f]{2}$`)
	guidPattern      = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	fsTypePattern    = regexp.MustCompile(`^[a-z][\w.-]*$`)
	partitionPattern = regexp.MustCompile(`^(?i:auto|any|none|[1-9]\d{0,2})?$`)

	// gptTypes gives the GPT equivalent of an MBR partition type.
	gptTypes = map[string]string{
		"07":      basicData,
		"0c":      basicData,
		"82":      "0657fd6d-a4ab-43c4-84e5-0933c84b4f4f",
		linuxType: "0fc63daf-8483-4772-8e79-3d69d8477de4",
		"8e":      "e6d6d379-f507-44c2-a23c-238f2a3df928",
		"ef":      "c12a7328-f81f-11d2-ba4b-00a0c93ec93b",
		"fd":      "a19d880f-05fc-4d3b-a006-743f0f84911e",
	}
	forceFlags = map[string]string{
		"ext2": "-F", "ext3": "-F", "ext4": "-F", "xfs": "-f", "btrfs": "-f", "reiserfs": "-f", "swap": "-f",
	}
)

// diskStep has no Undo, since workloads may have put data on the disk. A repeat could erase it again.
func diskStep(name, body string) []Step {
	if body == "" {
		return nil
	}
	return []Step{{Name: name, Script: filesLibrary + disksLibrary + body, Timeout: disksTimeout}}
}

func diskSteps(disks value) []Step {
	var body strings.Builder
	devices := disks.keys()
	if len(devices) > maxEntries {
		disks.refuse("Use fewer.", fmt.Sprintf("has more than %d entries", maxEntries))
		return nil
	}
	for _, device := range devices {
		if !isFilePath(device) {
			disks.refuse("Give "+deviceWhat+".", "has the key "+shown(device)+", which is not a device")
		}
		v := disks.get(device)
		v.at = "disk_setup[" + shown(device) + "]"
		v.allow("table_type", "layout", "overwrite")
		table := "dos"
		if v.get("table_type").matching(tablePattern, "mbr or gpt") == gptTable {
			table = gptTable
		}
		args := []string{device, table, strconv.FormatBool(v.get("overwrite").boolean(false))}
		if layout := readLayout(v.get("layout"), table); len(layout) > 0 {
			body.WriteString(call("partition_disk", append(args, layout...)...))
		}
	}
	return diskStep("disk-setup", body.String())
}

// readLayout returns PERCENT:TYPE:COMPARE for each partition. COMPARE says what an existing layout must share in
// order to be kept: the "type", the "count" of partitions, or just having a "table" with some.
func readLayout(v value, table string) []string {
	if !v.is(yaml.SequenceNode) {
		if !v.boolean(false) {
			return nil
		}
		return []string{"100:" + partitionType(v, linuxType, table) + ":table"}
	}
	var layout []string
	total := 0
	for _, entry := range v.items() {
		fields := entry.oneOrMore()
		if len(fields) == 0 || len(fields) > 2 {
			entry.refuse("Write a percentage, or [percentage, type].", "is not a partition")
			return nil
		}
		percent, _ := strconv.Atoi(fields[0].matching(percentPattern, "a percentage from 1 to 100"))
		total += percent
		code, compare := linuxType, "count"
		if len(fields) == 2 {
			code, compare = strings.ToLower(fields[1].line()), "type"
		}
		layout = append(layout, fmt.Sprintf("%d:%s:%s", percent, partitionType(entry, code, table), compare))
	}
	if total > 100 {
		v.refuse("Make the partitions smaller.", "adds up to more than 100 percent")
	}
	if table != gptTable && len(layout) > 4 {
		v.refuse("Set table_type to gpt.", "has more than the four partitions of an MBR table")
	}
	return layout
}

func partitionType(v value, code, table string) string {
	if len(code) == 1 {
		code = "0" + code
	}
	if table != gptTable {
		if !mbrTypePattern.MatchString(code) {
			v.refuse("Give two hexadecimal digits, or set table_type to gpt.", "has a type that an MBR table cannot hold")
		}
		return code
	}
	if guidPattern.MatchString(code) {
		return code
	}
	guid, ok := gptTypes[strings.TrimSuffix(code, "00")]
	if !ok {
		v.refuse("Give the GUID of the type.", "has a type with no known GPT equivalent")
	}
	return guid
}

func filesystemSteps(list value) []Step {
	var body strings.Builder
	for _, v := range list.items() {
		v.allow("label", "filesystem", "device", "partition", "overwrite", "replace_fs", "extra_opts")
		kind := v.get("filesystem").matching(fsTypePattern, "a file system type")
		label := v.get("label").line()
		if label == "None" { // The kubeadm bootstrap provider's word for no label.
			label = ""
		}
		args := []string{
			v.get("device").matching(devicePattern, deviceWhat),
			strings.ToLower(cmp.Or(v.get("partition").matching(partitionPattern, "auto, any, none or a number"), "any")),
			kind, label, strconv.FormatBool(v.get("overwrite").boolean(false)), v.get("replace_fs").line(),
		}
		args = append(args, mkfsOptions(kind, label)...)
		body.WriteString(call("make_filesystem", append(args, readLines(v.get("extra_opts"))...)...))
	}
	return diskStep("fs-setup", body.String())
}

// mkfsOptions forces, because the script has by then decided that the device may be written.
func mkfsOptions(kind, label string) []string {
	var options []string
	if flag, ok := forceFlags[kind]; ok {
		options = append(options, flag)
	}
	switch {
	case label == "":
		return options
	case kind == "vfat" || kind == "fat" || kind == "msdos":
		return append(options, "-n", label)
	}
	return append(options, "-L", label)
}
