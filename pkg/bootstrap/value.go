package bootstrap

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth = 32
	strTag   = "!!str"
	nullTag  = "!!null"
	intTag   = "!!int"
)

// yamlProblem matches the parser's messages that are fixed text. Others can quote the input.
var yamlProblem = regexp.MustCompile(`^yaml: ((line \d+: )?(could not|did not|found|mapping|block|control|invalid|exceeded)[\w ,:'<>%\]}-]*)$`)

// parseYAML returns the root of each document that is not empty. Aliases are not expanded.
func parseYAML(what, text string) ([]*yaml.Node, error) {
	const fix = "Correct the YAML. The kubeadm bootstrap provider does not quote values, so look for one with ': ', '*' or '!'."
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			if m := yamlProblem.FindStringSubmatch(err.Error()); m != nil {
				return nil, refuse(fix, "%s is not valid YAML: %s", what, m[1])
			}
			return nil, refuse(fix, "%s is not valid YAML", what)
		}
		if err := checkPlain(what, &doc, 0); err != nil {
			return nil, err
		}
		if len(doc.Content) == 1 && !isNull(doc.Content[0]) {
			roots = append(roots, doc.Content[0])
		}
	}
}

func checkPlain(what string, n *yaml.Node, depth int) error {
	switch {
	case depth > maxDepth:
		return refuse("Flatten it.", "%s is nested more than %d levels deep at line %d", what, maxDepth, n.Line)
	case n.Kind == yaml.AliasNode:
		return refuse("Write the value out, or quote it if it starts with '*'.", "%s has a YAML alias at line %d", what, n.Line)
	case n.Style&yaml.TaggedStyle != 0 && n.Tag != strTag && n.Tag != "!!binary":
		return refuse("Remove the tag, or quote the value if it starts with '!'.", "%s has a YAML tag at line %d", what, n.Line)
	}
	for _, child := range n.Content {
		if err := checkPlain(what, child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func isNull(n *yaml.Node) bool { return n == nil || n.ShortTag() == nullTag }

// value is a place in a cloud-config. Its readers return zero values for what is absent or wrong, and keep the first
// problem in *err. Unlike the YAML library's own decoding, they never quote a value in an error.
type value struct {
	node *yaml.Node
	at   string
	err  *error
}

func (v value) refuse(fix, problem string) {
	if *v.err == nil {
		*v.err = refuse(fix, "%s %s", v.name(), problem)
	}
}

func (v value) name() string {
	if v.at == "" {
		return "the cloud-config"
	}
	return v.at
}

func (v value) absent() bool { return isNull(v.node) }

func (v value) is(kind yaml.Kind) bool { return !v.absent() && v.node.Kind == kind }

func (v value) expect(kind yaml.Kind, what string) bool {
	if !v.absent() && !v.is(kind) {
		v.refuse("Make it "+what+". Text that holds ': ' or starts with a bracket needs quotes.", "is not "+what)
	}
	return v.is(kind)
}

// keys returns the keys of a mapping in order.
func (v value) keys() []string {
	if !v.expect(yaml.MappingNode, "a mapping") {
		return nil
	}
	var keys []string
	seen := map[string]bool{}
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := pair[0].Value
		if seen[key] {
			v.refuse("Keep one of them.", "has the key "+shown(key)+" twice")
		}
		seen[key] = true
		keys = append(keys, key)
	}
	return keys
}

// allow refuses every key but the known ones.
func (v value) allow(known ...string) {
	for _, key := range v.keys() {
		if !slices.Contains(known, key) {
			v.refuse("Remove it, or do its work in a command. Known keys: "+strings.Join(known, ", ")+".",
				"has the unknown key "+shown(key))
			return
		}
	}
}

func (v value) get(key string) value {
	return value{node: lookup(v.node, key), at: strings.TrimPrefix(v.at+"."+key, "."), err: v.err}
}

func lookup(n *yaml.Node, key string) *yaml.Node {
	if n == nil || n.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

func (v value) items() []value {
	if !v.expect(yaml.SequenceNode, "a list") {
		return nil
	}
	if len(v.node.Content) > maxEntries {
		v.refuse("Use fewer.", fmt.Sprintf("has more than %d entries", maxEntries))
		return nil
	}
	items := make([]value, len(v.node.Content))
	for i, n := range v.node.Content {
		items[i] = value{node: n, at: fmt.Sprintf("%s[%d]", v.at, i), err: v.err}
	}
	return items
}

// oneOrMore reads a list, or a single value as a list of one.
func (v value) oneOrMore() []value {
	if v.is(yaml.ScalarNode) {
		return []value{v}
	}
	return v.items()
}

// bytes returns a scalar as it was written, so that 07 and 1.10 keep their digits.
func (v value) bytes() []byte {
	if !v.expect(yaml.ScalarNode, "text") {
		return nil
	}
	if v.node.Tag == "!!binary" {
		return v.fromBase64([]byte(v.node.Value))
	}
	return []byte(v.node.Value)
}

func (v value) fromBase64(encoded []byte) []byte {
	decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(string(encoded)), ""))
	if err != nil {
		v.refuse("Encode it with base64, or correct the encoding.", "is not valid base64")
	}
	return decoded
}

func (v value) text() string {
	s := string(v.bytes())
	if strings.Contains(s, "\x00") {
		v.refuse("Remove it.", "holds a NUL byte")
	}
	return s
}

// line reads text that goes into one line of a file.
func (v value) line() string {
	s := strings.TrimSpace(v.text())
	if strings.ContainsFunc(s, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
		v.refuse("Write it on one line.", "holds a line break or a control character")
	}
	return s
}

// matching reads text that must match pattern. So it may be absent only if pattern matches empty text.
func (v value) matching(pattern *regexp.Regexp, what string) string {
	s := v.line()
	if !pattern.MatchString(s) {
		v.refuse("Give "+what+".", "is not "+what)
	}
	return s
}

// truth knows the booleans of YAML 1.1, which cloud-init reads.
func (v value) truth() (b, ok bool) {
	if !v.is(yaml.ScalarNode) {
		return false, false
	}
	word := strings.ToLower(v.node.Value)
	b = slices.Contains([]string{"true", "yes", "on"}, word)
	return b, b || slices.Contains([]string{"false", "no", "off"}, word)
}

func (v value) boolean(fallback bool) bool {
	if v.absent() {
		return fallback
	}
	b, ok := v.truth()
	if !ok {
		v.refuse("Write true or false.", "is not a boolean")
	}
	return b
}
