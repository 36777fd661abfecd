package bootstrap

import (
	"strings"
	"testing"
)

var renderings = map[string]string{
	"{{ ds.meta_data.hostname }} {{ds.meta_data.local_hostname}} {{ ds.meta_data.instance_id }}\n": "rack1-01 rack1-01 rack1-01\n",
	`{{ ds['meta_data']["local-ipv4"] }} {{ ds.meta_data.provider_id }}`:                           "192.0.2.11 hawser://rack1-01",
	"{{ ds.meta_data.failure_domain }} {{ v1.availability_zone }} {{ local_hostname }}":            "rack1 rack1 rack1-01",
	"a \n{{- v1.instance_id -}}\n b":              "arack1-01b",
	"{% raw %}\n{{ x }}{# y #}{% endraw %}\nz":    "\n{{ x }}{# y #}z",
	"a {%- raw -%} {{ {%- endraw +%}\nz":          "a{{\nz",
	"a{# {{ x }} #}\nb {#- c -#} d":               "abd",
	`{{ '{{' }} .Name {{ "}}" }}{{ '' }} ${x} }}`: "{{ .Name }} ${x} }}",
	"a\r\nb{# c #}\n":                             "a\nb\n",
}

func TestJinjaRenders(t *testing.T) {
	for source, want := range renderings {
		got, err := renderJinja(source, testNode)
		must(t, err)
		equal(t, got, want)
	}
}

func TestJinjaRefusesByName(t *testing.T) {
	node := testNode
	node.FailureDomain = "a\nruncmd: []"
	for source, want := range map[string]string{
		"\n{{ ds.meta_data.region }}":       `line 3 of the bootstrap data: the Jinja variable "ds.meta_data.region" is unknown`,
		"{{ v1.hostname }}":                 `"v1.hostname" is unknown`,
		"{{ v1.local_hostname | upper }}":   `filter "upper"`,
		"{{ v1.local_hostname.split('') }}": `starts with "v1.local_hostname.split"`,
		"{% if x %}":                        `statement "if"`,
		"{{ .Name }}":                       "other than a Jinja variable",
		"{{ local_hostname":                 "never closed",
		"${#list}":                          "comment",
		"{% raw %}":                         "raw block",
		"{{ availability_zone }}":           "could change the YAML",
	} {
		_, err := renderJinja(source, node)
		wantRefusal(t, err, want)
	}
}

func FuzzJinja(f *testing.F) {
	for source := range renderings {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := renderJinja(text, testNode)
		if strings.Contains(text, "\r") || len(text) > maxDataBytes {
			return
		}
		if !tagStart.MatchString(text) {
			must(t, err)
			equal(t, got, text)
		}
		if !strings.Contains(text, "endraw") {
			got, err = renderJinja("{% raw %}"+text+"{% endraw %}", testNode)
			must(t, err)
			equal(t, got, text)
		}
	})
}
