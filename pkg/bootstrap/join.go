package bootstrap

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// PatchesDir is where RenderJoin puts the patch for kubelet. A JoinConfiguration must name it in patches.directory
// for Join.KubeletConfig to take effect.
const PatchesDir = "/etc/kubernetes/hawser-patches"

const writeSentinel = "mkdir -p /run/cluster-api && echo success > " + sentinelPath

// Join describes how a node joins a cluster.
type Join struct {
	// Files are written first. They cannot use From, and are written through symbolic links.
	Files []File
	// KubeadmConfig is the JoinConfiguration, in YAML.
	KubeadmConfig string
	// KubeletConfig is a merge patch for the KubeletConfiguration, in JSON or YAML. It may be empty.
	KubeletConfig []byte
	// Before and After run in order around the join.
	Before, After []Hook
}

// RenderJoin returns cloud-config for Compile or cloud-init. It has no Jinja header, so text stays as it is.
// Invalid input is refused with an *Error.
func RenderJoin(join Join) ([]byte, error) {
	files, err := join.files()
	if err != nil {
		return nil, err
	}
	beforeFiles, before, err := renderHooks("before", join.Before)
	if err != nil {
		return nil, err
	}
	afterFiles, after, err := renderHooks("after", join.After)
	if err != nil {
		return nil, err
	}
	if len(before)+len(after) > 0 {
		files = slices.Concat(files, beforeFiles, afterFiles, []File{privateFile(hookRunnerPath, hookRunner)})
	}
	data, err := marshalCloudConfig(files,
		slices.Concat(before, []string{"kubeadm join --config " + joinConfigPath + " || exit"}, after, []string{writeSentinel}))
	if err != nil {
		return nil, err
	}
	// What a host would refuse later is refused now.
	if _, err := Compile(cloudConfig, data, Node{}); err != nil {
		return nil, err
	}
	return data, nil
}

func (j Join) files() ([]File, error) {
	for _, f := range j.Files {
		if err := f.validate(); err != nil {
			return nil, err
		}
		if f.From != "" || !utf8.ValidString(f.Path) {
			return nil, refuse("Give its content, and a path in UTF-8.", "cloud-config cannot express the file %q", f.Path)
		}
	}
	if strings.TrimSpace(j.KubeadmConfig) == "" {
		return nil, refuse("Give a JoinConfiguration.", "the kubeadm configuration is empty")
	}
	files := append(slices.Clone(j.Files), privateFile(joinConfigPath, j.KubeadmConfig))
	if len(j.KubeletConfig) == 0 {
		return files, nil
	}
	patch, err := kubeyaml.YAMLToJSONStrict(j.KubeletConfig)
	if err != nil || !bytes.HasPrefix(patch, []byte("{")) {
		return nil, refuse("Give fields of a KubeletConfiguration, such as maxPods: 200.",
			"the kubelet configuration is not a JSON or YAML object")
	}
	// kubeadm takes the target and the kind of patch from the file's name.
	return append(files, privateFile(PatchesDir+"/kubeletconfiguration+merge.json", string(patch)+"\n")), nil
}

func privateFile(path, content string) File {
	return File{Path: path, Content: []byte(content), Mode: 0o600}
}

func renderHooks(when string, hooks []Hook) (files []File, commands []string, err error) {
	for i, hook := range hooks {
		if err := hook.validate(); err != nil {
			return nil, nil, err
		}
		script := fmt.Sprintf("%s/%s-%d.sh", hooksDir, when, i+1)
		files = append(files, privateFile(script, hook.Run+"\n"))
		commands = append(commands, hook.command(script))
	}
	return files, commands, nil
}

// quoted is text that every YAML version reads back unchanged.
type quoted string

func (q quoted) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(q)}, nil
}

func marshalCloudConfig(files []File, commands []string) ([]byte, error) {
	type entry struct {
		Path        quoted `yaml:"path"`
		Owner       quoted `yaml:"owner,omitempty"`
		Permissions quoted `yaml:"permissions"`
		Append      bool   `yaml:"append,omitempty"`
		Encoding    string `yaml:"encoding"`
		Content     quoted `yaml:"content"`
	}
	var config struct {
		Files    []entry  `yaml:"write_files"`
		Commands []quoted `yaml:"runcmd"`
	}
	for _, f := range files {
		config.Files = append(config.Files, entry{
			Path: quoted(f.Path), Owner: quoted(f.Owner), Permissions: quoted(f.octalMode()), Append: f.Append,
			Encoding: "base64", Content: quoted(base64.StdEncoding.EncodeToString(f.Content)),
		})
	}
	for _, command := range commands {
		config.Commands = append(config.Commands, quoted(command))
	}
	body, err := yaml.Marshal(config)
	if err != nil {
		return nil, fmt.Errorf("encoding cloud-config: %w", err)
	}
	return append([]byte("#cloud-config\n"), body...), nil
}
