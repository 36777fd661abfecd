package lab

import (
	"os"

	"go.yaml.in/yaml/v3"
)

// WriteInventory writes a native inventory of the given hosts, or of all hosts when none is given.
func (l *Lab) WriteInventory(path string, hosts ...*Host) error {
	type defaults struct {
		User         string `yaml:"user"`
		Port         int    `yaml:"port"`
		IdentityFile string `yaml:"identityFile"`
	}
	type entry struct {
		Name    string `yaml:"name"`
		Address string `yaml:"address"`
	}
	inventory := struct {
		Defaults defaults `yaml:"defaults"`
		Hosts    []entry  `yaml:"hosts"`
	}{Defaults: defaults{User: "root", Port: 22, IdentityFile: l.KeyFile()}}
	if len(hosts) == 0 {
		hosts = l.Hosts()
	}
	for _, host := range hosts {
		inventory.Hosts = append(inventory.Hosts, entry{Name: host.Name, Address: host.Address})
	}
	data, err := yaml.Marshal(inventory)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
