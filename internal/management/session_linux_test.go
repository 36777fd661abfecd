package management

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hawser-sh/cluster-api-provider-hawser/internal/artifact"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/problem"
	"github.com/hawser-sh/cluster-api-provider-hawser/internal/state"
)

func neverCalled(t *testing.T) func(context.Context, *Connection) error {
	return func(context.Context, *Connection) error {
		t.Error("the body was called")
		return nil
	}
}

func TestASecondCommandAttaches(t *testing.T) {
	g := NewWithT(t)
	s := sharedServer(g)
	failure := errors.New("the body's own")
	for _, mode := range []Mode{Reading, Working} {
		calls := 0
		g.Expect(Run(t.Context(), options(s.folder, mode), func(ctx context.Context, connection *Connection) error {
			calls++
			g.Expect(connection.Lasting).To(BeTrue())
			g.Expect(connection.Kubeconfig).To(BeARegularFile())
			g.Expect(connection.Client.List(ctx, &corev1.SecretList{})).To(Succeed())
			return failure
		})).To(MatchError(failure))
		g.Expect(calls).To(Equal(1))
		g.Expect(readOwner(s.folder).PID).To(Equal(s.Process.Pid))
	}
}

func TestASecondServeIsRefused(t *testing.T) {
	g := NewWithT(t)
	s := sharedServer(g)
	g.Expect(Run(t.Context(), options(s.folder, Serving), neverCalled(t))).
		To(MatchError(And(ContainSubstring("already running"), HaveSuffix(strconv.Itoa(s.Process.Pid)))))
}

// Each step starts from the plane that the last one left, since a start takes seconds.
func TestThePlanePassesFromCommandToCommand(t *testing.T) {
	g, folder := NewWithT(t), newFolder(t)
	kept := &corev1.Secret{ObjectMeta: meta("kept"), Data: map[string][]byte{"key": []byte("value")}}
	expectKept := func(connection *Connection) {
		found := &corev1.Secret{}
		g.ExpectWithOffset(1, connection.Client.Get(t.Context(), client.ObjectKeyFromObject(kept), found)).To(Succeed())
		g.ExpectWithOffset(1, found).To(And(HaveField("UID", kept.UID), HaveField("Data", kept.Data)))
	}

	t.Log("an owner that is killed takes its children with it, and an attached command takes over")
	killed := startServer(g, folder)
	t.Cleanup(func() { _ = killed.stop() })
	orphans := children(killed.Process.Pid)
	g.Expect(orphans).To(And(HaveLen(2), HaveKey("kube-apiserver"), HaveKey("kube-controller-manager")))
	reader := begin(t, options(folder, Reading))
	g.Expect(reader.connection(t).Client.Create(t.Context(), kept)).To(Succeed())
	g.Expect(killed.Process.Kill()).To(Succeed())
	for _, pid := range orphans {
		g.Eventually(running).WithArguments(pid).Should(BeFalse())
	}
	connection := reader.connection(t)
	g.Expect(connection.Lasting).To(BeFalse())
	expectKept(connection)
	g.Expect(children(os.Getpid())).To(And(HaveKey("kube-apiserver"), Not(HaveKey("kube-controller-manager"))))

	t.Log("a working command waits for a reading owner, and keeps to the first source")
	other := options(folder, Working)
	other.Source.Mirror += "/other"
	worker := begin(t, other)
	g.Eventually(worker.notices).Should(Receive(HavePrefix("Waiting for another")))
	g.Expect(worker.calls).To(BeEmpty())
	reader.end(g)
	expectKept(worker.connection(t))
	g.Expect(children(os.Getpid())).To(HaveKey("kube-controller-manager"))
	g.Expect(folder.Read()).To(HaveField("Management.Mirror", mirror))

	t.Log("an attached command takes over from an owner that ends")
	heir := begin(t, options(folder, Reading))
	heir.connection(t)
	worker.end(g)
	expectKept(heir.connection(t))

	t.Log("a part that dies ends the command, which leaves nothing running")
	apiServer := children(os.Getpid())["kube-apiserver"]
	g.Expect(apiServer).To(BeNumerically(">", 1))
	g.Expect(syscall.Kill(apiServer, syscall.SIGKILL)).To(Succeed())
	var err error
	g.Eventually(heir.result).Should(Receive(&err))
	g.Expect(problem.Describe(err)).To(And(
		HaveField("Reason", ReasonFailed), HaveField("Detail", HavePrefix("kube-apiserver failed")), HaveField("Fix", ContainSubstring("kube-apiserver.log"))))
	g.Expect(folder.Path("run")).NotTo(BeAnExistingFile())
	g.Expect(children(os.Getpid())).NotTo(HaveKey(HavePrefix("kube-")))
}

func TestARecordThatIsNotUnderstoodIsLeftAlone(t *testing.T) {
	for record, detail := range map[string]string{`{"formatVersion": 2}`: "has format 2", `{"formatVer`: "is damaged"} {
		g, folder := NewWithT(t), state.Folder(t.TempDir())
		g.Expect(os.WriteFile(folder.Path("state.json"), []byte(record), 0o600)).To(Succeed())
		g.Expect(Run(t.Context(), options(folder, Working), neverCalled(t))).To(MatchError(ContainSubstring(detail)))
		g.Expect(os.ReadFile(folder.Path("state.json"))).To(BeEquivalentTo(record))
		g.Expect(os.ReadDir(string(folder))).To(HaveLen(1))
	}
}

func TestASourceThatFailsIsNotRecorded(t *testing.T) {
	g, folder := NewWithT(t), newFolder(t)
	empty := httptest.NewServer(http.NotFoundHandler())
	defer empty.Close()
	broken := options(folder, Working)
	broken.Source.Mirror = empty.URL
	g.Expect(problem.Describe(Run(t.Context(), broken, neverCalled(t))).Reason).To(Equal(artifact.ReasonArtifactNotFound))
	g.Expect(folder.Read()).To(HaveField("Management", BeNil()))
	g.Expect(folder.HasObjects()).To(BeFalse())
}
