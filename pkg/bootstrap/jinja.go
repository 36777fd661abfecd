package bootstrap

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
)

const rawFix = "To keep such text as it is, put it between {% raw %} and {% endraw %}."

var (
	tagStart    = regexp.MustCompile(`\{[{%#][-+]?`)
	rawStart    = regexp.MustCompile(`^\s*raw\s*(-%\}\s*|%\})`)
	rawEnd      = regexp.MustCompile(`\{%([-+]?)\s*endraw\s*(\+%\}|-%\}\s*|%\}\n?)`)
	commentEnd  = regexp.MustCompile(`\+#\}|-#\}\s*|#\}\n?`)
	printEnd    = regexp.MustCompile(`^\s*(-\}\}\s*|\}\})`)
	textLiteral = regexp.MustCompile(`^\s*(?:'([^'\\]*)'|"([^"\\]*)")`)
	firstWord   = regexp.MustCompile(`^\s*([A-Za-z_]\w*)`)
	attribute   = regexp.MustCompile(`^\s*(?:\.\s*([A-Za-z_]\w*)|\[\s*'([\w-]+)'\s*\]|\[\s*"([\w-]+)"\s*\])`)
	filterName  = regexp.MustCompile(`^\s*\|\s*(\w+)`)
)

// template renders the part of Jinja that needs no evaluation: variables, text literals, comments and raw blocks.
// It treats white space as cloud-init does, which turns on trim_blocks.
type template struct {
	source string
	rest   string
	node   Node
	out    strings.Builder
}

// renderJinja renders source, which is what follows the header line.
func renderJinja(source string, node Node) (string, error) {
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	body, endsLine := strings.CutSuffix(source, "\n")
	t := &template{source: body, rest: body, node: node}
	for t.rest != "" {
		if err := t.next(); err != nil {
			return "", err
		}
		if t.out.Len() > maxRenderedBytes {
			return "", refuse(sizeFix, "the bootstrap data is over %d MiB once rendered", maxRenderedBytes>>20)
		}
	}
	if endsLine {
		t.out.WriteByte('\n')
	}
	return t.out.String(), nil
}

func (t *template) next() error {
	at := tagStart.FindStringIndex(t.rest)
	if at == nil {
		t.out.WriteString(t.rest)
		t.rest = ""
		return nil
	}
	tag := t.rest[at[0]:at[1]]
	t.write(t.rest[:at[0]], tag[2:])
	t.rest = t.rest[at[1]:]
	switch tag[1] {
	case '{':
		return t.print()
	case '%':
		return t.raw()
	}
	end := commentEnd.FindStringIndex(t.rest)
	if end == nil {
		return t.refuse(rawFix, "a Jinja comment, opened by {#, is never closed")
	}
	t.rest = t.rest[end[1]:]
	return nil
}

// write emits the text before a tag that opens with the given white space control.
func (t *template) write(text, control string) {
	if control == "-" {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	t.out.WriteString(text)
}

// take consumes a match of an anchored pattern, and returns whichever of its groups matched.
func (t *template) take(pattern *regexp.Regexp) (string, bool) {
	m := pattern.FindStringSubmatch(t.rest)
	if m == nil {
		return "", false
	}
	t.rest = t.rest[len(m[0]):]
	return cmp.Or(m[1:]...), true
}

func (t *template) raw() error {
	if _, ok := t.take(rawStart); !ok {
		word, _ := t.take(firstWord)
		return t.refuse("Do that work in a command. "+rawFix, "the Jinja statement "+shown(word)+" is not supported")
	}
	end := rawEnd.FindStringSubmatchIndex(t.rest)
	if end == nil {
		return t.refuse("Add {% endraw %}.", "a Jinja raw block is never closed")
	}
	t.write(t.rest[:end[0]], t.rest[end[2]:end[3]])
	t.rest = t.rest[end[1]:]
	return nil
}

func (t *template) print() error {
	const fix = "Use a plain variable, such as {{ ds.meta_data.hostname }}. " + rawFix
	text, isLiteral := t.take(textLiteral)
	var name string
	if !isLiteral {
		name = t.variableName()
	}
	if filter, ok := t.take(filterName); ok {
		return t.refuse(fix, "the Jinja filter "+shown(filter)+" is not supported")
	}
	if !isLiteral && name == "" {
		return t.refuse(fix, "{{ is followed by something other than a Jinja variable")
	}
	if !printEnd.MatchString(t.rest) {
		return t.refuse(fix, "the Jinja expression that starts with "+shown(name)+" is not supported, or is never closed")
	}
	if !isLiteral {
		var known bool
		if text, known = t.node.variable(name); !known {
			return t.refuse(variablesFix+" "+rawFix, "the Jinja variable "+shown(name)+" is unknown")
		}
		if !plainValue.MatchString(text) {
			return t.refuse("Use only letters, digits and . _ : / - in that value.",
				"the value of "+shown(name)+" has characters that could change the YAML or a command")
		}
	}
	t.take(printEnd)
	t.out.WriteString(text)
	return nil
}

func (t *template) variableName() string {
	var parts []string
	for part, ok := t.take(firstWord); ok; part, ok = t.take(attribute) {
		parts = append(parts, part)
	}
	return strings.Join(parts, ".")
}

func (t *template) refuse(fix, problem string) error {
	const firstLine = 2 // The header is line 1.
	line := firstLine + strings.Count(t.source[:len(t.source)-len(t.rest)], "\n")
	return refuse(fix, "line %d of the bootstrap data: %s", line, problem)
}
