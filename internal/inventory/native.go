package inventory

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	keyDefaults = "defaults"
	keyHosts    = "hosts"

	hostsFix = `Write "hosts:", and below it a line such as "- address: 192.0.2.11" for each host.`
)

var (
	secretKeys = []string{keyPassword, keyPassphrase, keySudoPassword}
	hostKeys   = append([]string{
		keyName, keyAddress, keyPort, keyUser, keyRole, keyLabels, keyNodeAddress, keyHostKey, keyIdentityFile,
	}, secretKeys...)
	unsupportedKeys = map[string]string{
		"bastion":         "Remove it, and run Hawser where it reaches the hosts directly.",
		"certificateFile": "Remove it, and log in with a key or a password.",
	}
)

// readNative reads Hawser's own YAML format.
func readNative(text []byte) (listing, *Error) {
	var listed listing
	root, err := parseYAML(text)
	if err != nil || root == nil {
		return listed, err
	}
	if root.Kind != yaml.MappingNode {
		return listed, fault(root.Line, "this is not a YAML inventory with a hosts key", hostsFix)
	}
	sections, err := pairs(root, "the inventory")
	if err != nil {
		return listed, err
	}
	for _, section := range sections {
		switch {
		case section.key == keyDefaults:
			listed.defaults, err = readEntry(section.value, keyDefaults)
		case section.key == keyHosts:
			listed.hosts, err = readHosts(section.value)
		case slices.Contains(hostKeys, section.key):
			err = fault(section.line, section.key+" cannot stand at the top level", "Indent it under defaults or under a host.")
		default:
			err = fault(section.line, "unknown key "+shown(section.key), suggest(section.key, []string{keyDefaults, keyHosts}))
		}
		if err != nil {
			return listed, err
		}
	}
	return listed, nil
}

func readHosts(list *yaml.Node) ([]entry, *Error) {
	if list.Kind != yaml.SequenceNode && !isNull(list) {
		return nil, fault(list.Line, "hosts must be a list", hostsFix)
	}
	if len(list.Content) > maxHosts {
		return nil, fault(list.Content[maxHosts].Line, fmt.Sprintf("there are more than %d hosts", maxHosts), "Split the inventory.")
	}
	hosts := make([]entry, len(list.Content))
	for i, node := range list.Content {
		if dereference(node).Kind != yaml.MappingNode {
			return nil, fault(node.Line, "a host must be a mapping", hostsFix)
		}
		var err *Error
		if hosts[i], err = readEntry(node, "a host"); err != nil {
			return nil, err
		}
	}
	return hosts, nil
}

func readEntry(node *yaml.Node, what string) (entry, *Error) {
	read := entry{line: node.Line, settings: map[string]value{}}
	settings, err := pairs(node, what)
	if err != nil {
		return read, err
	}
	for i, setting := range settings {
		switch {
		case unsupportedKeys[setting.key] != "":
			err = fault(setting.line, setting.key+" is not supported yet", unsupportedKeys[setting.key])
		case !slices.Contains(hostKeys, setting.key):
			err = unknownKey(setting, settings[:i])
		case setting.key == keyLabels:
			read.labels, err = readLabels(setting.value)
		case isNull(setting.value) && slices.Contains(secretKeys, setting.key):
			// To YAML, an unquoted password that begins with # or & is no value at all.
			err = fault(setting.line, setting.key+" has no value", quoteFix)
		case !isNull(setting.value):
			read.settings[setting.key], err = readScalar(setting)
		}
		if err != nil {
			return read, err
		}
	}
	return read, nil
}

func unknownKey(unknown pair, earlier []pair) *Error {
	// Inside braces, a comma splits an unquoted password and makes a key of the rest.
	for _, p := range earlier {
		if p.line == unknown.line && slices.Contains(secretKeys, p.key) {
			return fault(unknown.line, "an unknown key follows "+p.key, quoteFix+" Otherwise check the key's spelling.")
		}
	}
	return fault(unknown.line, "unknown key "+shown(unknown.key), suggest(unknown.key, hostKeys))
}

func readLabels(node *yaml.Node) (map[string]value, *Error) {
	listed, err := pairs(node, keyLabels)
	if err != nil {
		return nil, err
	}
	labels := make(map[string]value, len(listed))
	for _, label := range listed {
		if labels[label.key], err = readScalar(label); err != nil {
			return nil, err
		}
	}
	return labels, nil
}

// readScalar takes a value as it is spelled, so 1.10, 007 and no stay what they are.
func readScalar(p pair) (value, *Error) {
	if p.value.Kind != yaml.ScalarNode {
		return value{}, fault(p.line, shown(p.key)+" must be a single value", quoteFix)
	}
	if isNull(p.value) {
		return value{line: p.line}, nil
	}
	return value{text: p.value.Value, line: p.line}, nil
}
