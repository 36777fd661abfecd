package bootstrap

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"
	"sigs.k8s.io/cluster-api/util/certs"
	"sigs.k8s.io/cluster-api/util/secret"
)

const (
	testHash    = "$6$salt$hashhashhash"
	testKeyLine = "MIIEpAIBAAKCAQEAcanarycanary"
	testInit    = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\nbootstrapTokens:\n- token: " + testToken + "\n"
	testJoin    = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration\ndiscovery:\n  bootstrapToken:\n    token: " + testToken + "\n"
)

func capiInput() cloudinit.BaseUserData {
	return cloudinit.BaseUserData{
		BootCommands:        []string{`echo "boot $INSTANCE_ID" >>@ROOT@/log`},
		PreKubeadmCommands:  []string{"echo 'pre {{ ds.meta_data.hostname }}' >>@ROOT@/log", "false"},
		PostKubeadmCommands: []string{"echo post >>@ROOT@/log"},
		KubeadmVerbosity:    "--v 5",
		AdditionalFiles: []bootstrapv1.File{
			{Path: "/run/kubeadm/plain", Owner: "root:root", Permissions: "0600", Content: "{{ v1.local_hostname }}", Append: new(false)},
			{Path: "/run/kubeadm/plain", Encoding: bootstrapv1.Base64, Content: "aGk=", Append: new(true)},
		},
		Users: []bootstrapv1.User{{
			Name: "ops", Gecos: "Ops Team", Groups: "adm, docker", HomeDir: "/srv/ops", Inactive: new(true),
			Shell: "/bin/sh", Passwd: testHash, PrimaryGroup: "staff", LockPassword: new(false),
			Sudo: "ALL=(ALL) NOPASSWD:ALL", SSHAuthorizedKeys: []string{"ssh-ed25519 AAAA ops@example"},
		}},
		NTP: &bootstrapv1.NTP{Enabled: new(true), Servers: []string{"ntp.example", "2001:db8::1"}},
		DiskSetup: &bootstrapv1.DiskSetup{
			Partitions: []bootstrapv1.Partition{
				{Device: "/dev/sdb", Layout: new(true), Overwrite: new(false), TableType: "gpt"},
				{Device: "/dev/sdc", Overwrite: new(true), TableType: "mbr", DiskLayout: []bootstrapv1.PartitionSpec{
					{Percentage: 20, PartitionType: bootstrapv1.PartitionTypeNTFS},
					{Percentage: 30, PartitionType: bootstrapv1.PartitionTypeFat32},
					{Percentage: 50},
				}},
			},
			Filesystems: []bootstrapv1.Filesystem{
				{
					Device: "/dev/sdb", Filesystem: "ext4", Label: "etcd", Partition: "auto", Overwrite: new(false),
					ReplaceFS: "ntfs", ExtraOpts: []string{"-E", "lazy_itable_init=1,lazy_journal_init=1"},
				},
				{Device: "/dev/sdc", Filesystem: "xfs"},
			},
		},
		Mounts: []bootstrapv1.MountPoints{{"LABEL=etcd", "/var/lib/etcd"}, {"sdc", "/data", "xfs", "noatime", "0", "0"}},
	}
}

// capiData returns what the kubeadm bootstrap provider emits for each kind of node, with every field set.
func capiData(t testing.TB) map[string]string {
	t.Helper()
	data := map[string]string{}
	keep := func(name string) func([]byte, error) {
		return func(out []byte, err error) {
			if err != nil {
				t.Fatal(err)
			}
			data[name] = string(out)
		}
	}
	certificates := secret.Certificates{{
		Purpose: secret.ClusterCA, CertFile: "/run/kubeadm/ca.crt", KeyFile: "/run/kubeadm/ca.key",
		KeyPair: &certs.KeyPair{
			Cert: []byte("certificate"),
			Key:  []byte("-----BEGIN RSA PRIVATE KEY-----\n" + testKeyLine + "\n-----END RSA PRIVATE KEY-----\n"),
		},
	}}
	keep("init")(cloudinit.NewInitControlPlane(&cloudinit.ControlPlaneInput{
		BaseUserData: capiInput(), Certificates: certificates, InitConfiguration: testInit,
		ClusterConfiguration: "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n",
	}))
	keep("control-plane")(cloudinit.NewJoinControlPlane(&cloudinit.ControlPlaneJoinInput{
		BaseUserData: capiInput(), Certificates: certificates, JoinConfiguration: testJoin + "controlPlane: {}\n",
	}))
	keep("worker")(cloudinit.NewNode(&cloudinit.NodeInput{BaseUserData: capiInput(), JoinConfiguration: testJoin}))
	return data
}

func TestCAPIDataCompiles(t *testing.T) {
	for kind, data := range capiData(t) {
		t.Run(kind, func(t *testing.T) {
			plan := mustCompile(t, data, testNode)
			var names []string
			var scripts, undos string
			for _, step := range plan.Steps {
				names = append(names, fmt.Sprint(step.Name, " ", step.Repeatable))
				scripts, undos = scripts+step.Script, undos+step.Undo
			}
			equal(t, names, []string{
				"bootcmd false", "write-files true", "disk-setup false", "fs-setup false", "mounts true", "users true",
				"ntp true", "runcmd false",
			})
			for _, want := range []string{
				call("partition_disk", "/dev/sdb", "gpt", "false", "100:"+gptTypes["83"]+":table"),
				call("partition_disk", "/dev/sdc", "dos", "true", "20:07:type", "30:0c:type", "50:83:count"),
				call("make_filesystem", "/dev/sdc", "any", "xfs", "", "false", "", "-f"),
				call("add_mount", "/dev/sdc", "/data", "xfs", "noatime", "0", "0"),
				call("add_user", "ops", "/srv/ops", "--comment", "Ops Team", "--gid", "staff", "--groups", "adm,docker", "--shell", "/bin/sh"),
				call("set_up_ntp", "machine", "ntp.example", "2001:db8::1"),
			} {
				if !strings.Contains(scripts, want) {
					t.Errorf("no script has %s", want)
				}
			}
			secrets := []string{testToken, testToken[7:], testHash}
			if kind != "worker" {
				secrets = append(secrets, testKeyLine)
			}
			for _, value := range secrets {
				if !slices.Contains(plan.Secrets, value) || strings.Contains(scripts+undos, value) {
					t.Errorf("%s must be among %v, and be no word of a script", value, plan.Secrets)
				}
			}
		})
	}
}

func TestCAPIDataRuns(t *testing.T) {
	for kind, data := range capiData(t) {
		t.Run(kind, func(t *testing.T) {
			s := newSandbox(t)
			s.program("kubeadm", `test -s "$3" && cat "$HAWSER_PROGRESS" >>`+Quote(s.path("log")))
			plan := s.compile(strings.ReplaceAll(data, "root:root", fmt.Sprintf("'%d:%d'", os.Getuid(), os.Getgid())))
			// The steps between these change the machine itself.
			bootcmd, files, runcmd := plan.Steps[0], plan.Steps[1], plan.Steps[len(plan.Steps)-1]
			s.mustRun(bootcmd, files, runcmd)
			verb := "join"
			if kind == "init" {
				verb = "init"
			}
			equal(t, readFile(t, s.path("log")), "boot rack1-01\npre rack1-01\nkubeadm "+verb+"\npost\n")
			equal(t, readFile(t, s.path("run/kubeadm/plain")), "rack1-01\nhi")
			wantAbsent(t, s.root+initConfigPath)
			wantAbsent(t, s.root+joinConfigPath)

			s.program("kubeadm", "exit 1")
			s.mustFail("without writing", files, runcmd)
			equal(t, s.progress(), "kubeadm "+verb)
			wantAbsent(t, s.root+initConfigPath)
			wantAbsent(t, s.root+joinConfigPath)
			s.undo(runcmd)
			s.undo(files)
			wantAbsent(t, s.path("run"))
		})
	}
}
