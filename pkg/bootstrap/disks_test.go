package bootstrap

import (
	"os"
	"strings"
	"testing"
)

// diskSandbox has blank image files in place of devices.
func diskSandbox(t *testing.T, tools string, images ...string) *sandbox {
	t.Helper()
	s := newSandbox(t)
	for tool := range strings.FieldsSeq(tools) {
		if _, err := s.run(Step{Name: "find", Script: call("command -v", tool)}); err != nil {
			t.Skipf("%s is not installed", tool)
		}
	}
	s.program("udevadm", ":")
	for _, name := range images {
		writeFile(t, s.path(name), "", 0o600)
		must(t, os.Truncate(s.path(name), 32<<20))
	}
	return s
}

func (s *sandbox) output(script string) string {
	s.t.Helper()
	return strings.Join(strings.Fields(s.mustRun(Step{Name: "look", Script: script})), " ")
}

func (s *sandbox) format(fields string) Step {
	s.t.Helper()
	return s.compile("#cloud-config\nfs_setup: [{device: '@ROOT@/disk', " + fields + "}]").Steps[0]
}

func (s *sandbox) partition(fields string) Step {
	s.t.Helper()
	return s.compile("#cloud-config\ndisk_setup: {'@ROOT@/disk': {" + fields + "}}").Steps[0]
}

func TestFilesystemIsErasedOnlyOnRequest(t *testing.T) {
	s := diskSandbox(t, "blkid mkfs.ext4", "disk")
	const identify = "blkid -p -s LABEL -s UUID -s TYPE -o value disk"
	s.mustRun(s.format("filesystem: ext4, label: it's, extra_opts: [-m, 1]"))
	first := s.output(identify)
	s.mustRun(s.format("filesystem: ext4, label: other"), s.format("filesystem: ext4, label: it's, partition: none"),
		s.format("filesystem: ext4, label: it's, partition: auto, overwrite: true"))
	for _, fields := range []string{"ext2", "ext4, label: other, partition: auto", "ext4, partition: none"} {
		s.mustFail("holds ext4", s.format("filesystem: "+fields))
	}
	s.mustFail("does not exist", s.format("filesystem: ext4, partition: 1"))
	s.mustFail("needs mkfs.nofs", s.format("filesystem: nofs, overwrite: true"))
	equal(t, s.output(identify), first)

	s.mustRun(s.format("filesystem: ext2, replace_fs: ext4"))
	equal(t, s.output("blkid -p -s TYPE -o value disk"), "ext2")
	s.mustRun(s.format("filesystem: ext4, partition: none, overwrite: true"))
	equal(t, s.output("blkid -p -s TYPE -o value disk"), "ext4")
}

func TestPartitionsAreErasedOnlyOnRequest(t *testing.T) {
	s := diskSandbox(t, "blkid partx sfdisk mkfs.ext4", "disk")
	const list = "partx -g -r -o SIZE,TYPE disk"
	s.mustRun(Step{Name: "empty-table", Script: "echo 'label: dos' | sfdisk -q disk"}, s.partition("layout: [[25, 07], 75]"))
	equal(t, s.output(list), "8M 0x7 23M 0x83")
	s.mustRun(s.partition("layout: [100]"), s.partition("layout: [[50, 07], 50], overwrite: true"),
		s.partition("layout: true, overwrite: true"))
	s.mustFail("holds partitions", s.format("filesystem: ext4, partition: none"))
	equal(t, s.output(list), "8M 0x7 23M 0x83")

	s.mustRun(s.partition("table_type: gpt, layout: [[50, 8e], [50, 8200]], overwrite: true"))
	equal(t, s.output("partx -g -r -o TYPE disk"), gptTypes["8e"]+" "+gptTypes["82"])

	s.mustRun(s.format("filesystem: ext4, partition: none, overwrite: true"), s.partition("layout: true"))
	equal(t, s.output("blkid -p -s TYPE -s PTTYPE -o value disk"), "ext4")
}

func TestFilesystemFindsAFreePartition(t *testing.T) {
	s := diskSandbox(t, "blkid partx sfdisk mkfs.ext4", "disk", "disk1", "disk2")
	s.mustRun(s.partition("layout: [50, 50]"))
	for _, label := range []string{"a", "b", "a"} {
		s.mustRun(s.format("filesystem: ext4, partition: auto, label: " + label))
	}
	s.mustFail("is free", s.format("filesystem: ext4, partition: auto, label: c, overwrite: true"))
	equal(t, s.output("blkid -p -s LABEL -o value disk1 disk2"), "a b")
}
