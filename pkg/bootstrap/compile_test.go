package bootstrap

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"strings"
	"testing"
)

func gzipBase64(t *testing.T, content string) string {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write([]byte(content))
	must(t, err)
	must(t, w.Close())
	return base64.StdEncoding.EncodeToString(b.Bytes())
}

// refusals maps the body of a cloud-config to part of its error.
var refusals = map[string]string{
	"packages: [a]":                                      `the cloud-config has the unknown key "packages"`,
	"write_files: [{path: /a, defer: true}]":             `write_files[0] has the unknown key "defer"`,
	"users: [{name: a, uid: 5}]":                         `users[0] has the unknown key "uid"`,
	"ntp: {enabled: false, pools: []}":                   `ntp has the unknown key "pools"`,
	"disk_setup: {/dev/x: {size: 1}}":                    `disk_setup["/dev/x"] has the unknown key "size"`,
	"fs_setup: [{cmd: x}]":                               `fs_setup[0] has the unknown key "cmd"`,
	testToken + ": 1":                                    "unknown key (not shown)",
	"runcmd: []\nruncmd: []":                             `"runcmd" twice`,
	"runcmd: []\n---\nruncmd: []":                        "2 YAML documents",
	"runcmd: [{a: " + testToken + "}]":                   "runcmd[0] is not text",
	"runcmd: " + testToken:                               "runcmd is not a list",
	"runcmd: [*" + testToken[7:] + "]":                   "not valid YAML",
	"runcmd:\n- a\n b: c":                                "not valid YAML: line",
	"runcmd: [&a x, *a]":                                 "alias at line 2",
	"runcmd: [!x y]":                                     "tag at line 2",
	`runcmd: ["\0"]`:                                     "NUL",
	"write_files: [{content: a}]":                        "write_files[0].path",
	"write_files: [{path: /a, encoding: xz}]":            `unknown encoding "xz"`,
	"write_files: [{path: /a, permissions: '9'}]":        "not a file mode",
	"write_files: [{path: /a, append: maybe}]":           "not a boolean",
	"write_files: [{path: a, encoding: gz, content: a}]": "not valid gzip",
	"users: [default]":                                   "users[0] is not a mapping",
	"users: [{name: -r}]":                                "not a user name",
	"users: [{name: a, groups: 'b c'}]":                  "not a group name",
	`users: [{name: a, sudo: "a\nb"}]`:                   "line break",
	"users: [{name: a, sudo: true}]":                     "not a sudo rule",
	"ntp: {servers: ['a b']}":                            "ntp.servers[0]",
	"disk_setup: {ephemeral0: {layout: true}}":           `"ephemeral0", which is not a device`,
	"disk_setup: {/d: {layout: [60, 60]}}":               "more than 100",
	"disk_setup: {/d: {layout: [1, 1, 1, 1, 1]}}":        "four partitions",
	"disk_setup: {/d: {layout: [[1, linux]]}}":           "MBR table cannot hold",
	"disk_setup: {/d: {layout: [[]]}}":                   "not a partition",
	"fs_setup: [{device: /d}]":                           "fs_setup[0].filesystem",
	"mounts: [[ephemeral0, /mnt]]":                       "only a cloud",
	"mounts: [[a, b]]":                                   "not a mount point",
	"mounts: [[sdb, /var/lib/]]":                         "would hide what Hawser has installed",
	"mounts: [[]]":                                       "not an fstab entry",
	"mounts: [[a, /b, c, d, 0, 0, 0]]":                   "not an fstab entry",
}

func TestCompileRefusesByName(t *testing.T) {
	for body, want := range refusals {
		t.Run(body, func(t *testing.T) {
			_, err := Compile("", []byte("#cloud-config\n"+body), testNode)
			wantRefusal(t, err, want)
		})
	}
}

func TestCompileRefusesOtherFormatsAndExcess(t *testing.T) {
	const header = "#cloud-config\n"
	half := "- {path: /a, encoding: gz+b64, content: " + gzipBase64(t, strings.Repeat("0", maxContentBytes/2+1)) + "}\n"
	for _, c := range []struct{ format, data, want string }{
		{"ignition", header, "Ignition"},
		{"", `{"ignition": {"version": "2.3.0"}}`, "Ignition"},
		{"talos", header, `unknown format "talos"`},
		{"", "#!/bin/sh\n", "does not start with"},
		{"", "#cloud-config-archive\n", "does not start with"},
		{"", "", "does not start with"},
		{"", header + strings.Repeat("#", maxDataBytes), "over 1 MiB"},
		{"", header + "runcmd: " + strings.Repeat("[", 40) + strings.Repeat("]", 40), "nested"},
		{"", header + "runcmd:\n" + strings.Repeat("- a\n", maxEntries+1), "more than 1000"},
		{"", header + "write_files:\n" + half + half, "once decompressed"},
	} {
		_, err := Compile(c.format, []byte(c.data), testNode)
		wantRefusal(t, err, c.want)
	}
}

func TestNothingToDoMakesNoStep(t *testing.T) {
	plan := mustCompile(t, `#cloud-config
write_files:
disk_setup: {/dev/sdb: {layout: false}}
fs_setup:
mounts: [[sdb, /mnt], [/dev/sdb]]
ntp: {enabled: false, servers: [a]}
`, testNode)
	equal(t, len(plan.Steps), 0)
}

func FuzzCompile(f *testing.F) {
	for body := range refusals {
		f.Add("#cloud-config\n" + body)
	}
	for _, data := range capiData(f) {
		f.Add(data)
	}
	node := testNode
	node.Container = true
	f.Fuzz(func(t *testing.T, data string) {
		plan, err := Compile("", []byte(data), node)
		if err != nil {
			if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Fix == "" {
				t.Fatalf("%#v has no fix", err)
			}
			return
		}
		checkSteps(t, plan.Steps)
	})
}
