package machine

import (
	"bytes"
	"net/netip"
	"strconv"
	"strings"
	"text/template"

	"github.com/hawser-sh/cluster-api-provider-hawser/pkg/bootstrap"
)

const (
	flatBridge   = "hawser0"
	flatTemplate = "/etc/hawser/flat.conflist.template"

	modules = "overlay\nbr_netfilter\n"
	sysctls = "net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1\nnet.bridge.bridge-nf-call-ip6tables = 1\n"
)

var templates = template.Must(template.ParseFS(embedded, "files/*.tmpl"))

// settings are what the templates can use. Each string is a plainWord or a constant.
type settings struct {
	SandboxImage, ProviderID string
	CNIFolder, CNITemplate   string
	Address                  netip.Addr
	MTU                      int
	Container                bool
}

func (s settings) render(name string) []byte {
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, name+".tmpl", s); err != nil {
		panic(err)
	}
	return text.Bytes()
}

func configureSteps(setup *Setup, sandboxImage string) []bootstrap.Step {
	steps := []bootstrap.Step{
		bootstrap.WriteFiles("files", configFiles(setup, sandboxImage)),
		{
			Name:       "kernel",
			Script:     assign("container", strconv.FormatBool(setup.Facts.Container)) + scripts("kernel"),
			Undo:       scripts("kernel-undo"),
			Repeatable: true,
		},
	}
	if setup.FlatPods.IsValid() {
		steps = append(steps, bootstrap.Step{
			Name:       "network",
			Script:     assign("link", setup.Address.Link) + assign("pods", setup.FlatPods.Masked().String()) + scripts("flat-start"),
			Undo:       scripts("flat-undo"),
			Repeatable: true,
		})
	}
	// Cleaning stops the services before it undoes anything, so this step has no Undo.
	return append(steps, bootstrap.Step{Name: "services", Script: scripts("services"), Repeatable: true})
}

func configFiles(setup *Setup, sandboxImage string) []bootstrap.File {
	s := settings{
		SandboxImage: sandboxImage,
		ProviderID:   setup.ProviderID,
		CNIFolder:    "/etc/cni/net.d",
		Address:      setup.Address.Prefix.Addr(),
		MTU:          setup.Address.MTU,
		Container:    setup.Facts.Container,
	}
	var files []bootstrap.File
	if setup.FlatPods.IsValid() {
		// containerd fills in the template with the Node's pod range, but only if it finds no other network.
		s.CNITemplate = flatTemplate
		if setup.Facts.cniConfig {
			s.CNIFolder = "/etc/cni/hawser.d"
		}
		files = flatFiles(s, setup.FlatPods)
	}
	containerd := "containerd-2.toml"
	if strings.HasPrefix(setup.ContainerdVersion, "v1.") {
		containerd = "containerd-1.toml"
	}
	return append(files,
		bootstrap.File{Path: "/etc/modules-load.d/hawser.conf", Content: []byte(modules)},
		// Files apply in the order of their names, and 99-sysctl.conf often turns forwarding off.
		bootstrap.File{Path: "/etc/sysctl.d/99-zz-hawser.conf", Content: []byte(sysctls)},
		bootstrap.File{Path: "/etc/containerd/config.toml", Content: s.render(containerd)},
		unit("containerd.service"),
		bootstrap.File{Path: "/etc/systemd/system/kubelet.service", Content: s.render("kubelet.service")},
	)
}

func flatFiles(s settings, pods netip.Prefix) []bootstrap.File {
	script := assign("address", s.Address.String()) + assign("pods", pods.Masked().String()) + embeddedFile("files/flat-network.sh")
	return []bootstrap.File{
		{Path: flatTemplate, Content: s.render("flat.conflist")},
		{Path: "/etc/hawser/flat-network.sh", Content: []byte(script)},
		unit("hawser-network.service"),
		unit("hawser-network.timer"),
	}
}

func unit(name string) bootstrap.File {
	return bootstrap.File{Path: "/etc/systemd/system/" + name, Content: []byte(embeddedFile("files/" + name))}
}
