package inventory

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const quoteFix = "Put values that hold punctuation, such as passwords, in single quotes."

// parseYAML returns the one document in text, or nil. It is safe to follow its aliases.
func parseYAML(text []byte) (*yaml.Node, *Error) {
	// The parser builds the whole tree first, which takes seconds and gigabytes for millions of tiny items.
	for _, separator := range []string{"\n", ",", "- "} {
		if bytes.Count(text, []byte(separator)) > maxItems {
			return nil, fault(0, fmt.Sprintf("there are more than %d lines or items", maxItems), "Split the inventory.")
		}
	}
	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err, text)
		case len(document.Content) == 0 || isNull(document.Content[0]):
			continue
		case root != nil:
			return nil, fault(document.Line, "a second YAML document starts here", "Put all hosts in one hosts list.")
		}
		root = document.Content[0]
		if _, err := (extents{}).measure(root, 1); err != nil {
			return nil, err
		}
	}
}

var (
	yamlMessage   = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

func syntaxError(err error, text []byte) *Error {
	parts := yamlMessage.FindStringSubmatch(err.Error())
	// The parser gives no number for the first line.
	line, _ := strconv.Atoi(cmp.Or(parts[1], "1"))
	if anchor := unknownAnchor.FindStringSubmatch(parts[2]); anchor != nil {
		// The name stays out of the message: it may be a password that begins with a star.
		before, _, _ := bytes.Cut(text, []byte("*"+anchor[1]))
		return fault(bytes.Count(before, []byte("\n"))+1, "a value begins with * but names no anchor", quoteFix)
	}
	if strings.Contains(parts[2], "exceeded max depth") {
		return tooDeep(line)
	}
	fix := "Check the indentation (spaces, not tabs) from this line on. " + quoteFix
	if before, _, found := bytes.Cut(text, []byte("\u00a0")); found {
		fix = fmt.Sprintf("Line %d has a no-break space: replace it with a plain one. %s", bytes.Count(before, []byte("\n"))+1, fix)
	}
	return fault(line, "this is not valid YAML: "+parts[2], fix)
}

func tooDeep(line int) *Error {
	return fault(line, fmt.Sprintf("the YAML is nested more than %d levels deep", maxDepth),
		"Flatten it, and check that no alias refers to what contains it.")
}

// extent is what a node amounts to with its aliases written out.
type extent struct{ size, depth int }

// extents remembers anchored nodes, so measuring costs no more than the file is long.
type extents map[*yaml.Node]extent

func (known extents) measure(node *yaml.Node, level int) (extent, *Error) {
	line := node.Line
	node = dereference(node)
	total, measured := known[node]
	if level > maxDepth || level+total.depth > maxDepth {
		return total, tooDeep(line)
	}
	if measured {
		return total, nil
	}
	if node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" {
		return total, fault(line, "a value begins with !, and YAML tags are not supported", quoteFix)
	}
	const nodeCost = 8
	total.size = nodeCost + len(node.Value)
	for _, child := range node.Content {
		part, err := known.measure(child, level+1)
		if err != nil {
			return total, err
		}
		total = extent{size: total.size + part.size, depth: max(total.depth, part.depth+1)}
		if total.size > maxExpandedSize {
			return total, fault(child.Line, fmt.Sprintf("aliases expand the inventory to more than %d MB", maxExpandedSize>>20),
				"Put shared settings under defaults.")
		}
	}
	if node.Anchor != "" {
		known[node] = total
	}
	return total, nil
}

func dereference(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

type pair struct {
	key   string
	line  int
	value *yaml.Node
}

// pairs lists a mapping's own keys, then those that it merges in with << and lacks itself.
func pairs(node *yaml.Node, what string) ([]pair, *Error) {
	if node = dereference(node); isNull(node) {
		return nil, nil
	}
	if node.Kind != yaml.MappingNode {
		return nil, fault(node.Line, what+" must be a mapping", `Write it as "key: value" lines, with a space after each colon.`)
	}
	var all []pair
	var merges []*yaml.Node
	lines := map[string]int{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, content := dereference(node.Content[i]), dereference(node.Content[i+1])
		switch {
		case key.Kind != yaml.ScalarNode:
			return nil, fault(key.Line, "a key must be plain text", quoteFix)
		case key.ShortTag() == "!!merge" && content.Kind == yaml.SequenceNode:
			merges = append(merges, content.Content...)
		case key.ShortTag() == "!!merge":
			merges = append(merges, content)
		case lines[key.Value] != 0:
			return nil, fault(key.Line, fmt.Sprintf("%s is already given on line %d", shown(key.Value), lines[key.Value]),
				`Remove one of them. If a new host begins here, start it with "- ".`)
		default:
			lines[key.Value] = key.Line
			all = append(all, pair{key: key.Value, line: key.Line, value: content})
		}
	}
	for _, merge := range merges {
		inherited, err := pairs(merge, "what << merges")
		if err != nil {
			return nil, err
		}
		for _, p := range inherited {
			if lines[p.key] == 0 {
				lines[p.key] = p.line
				all = append(all, p)
			}
		}
	}
	return all, nil
}
