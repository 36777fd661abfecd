package manifest

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/hawser-sh/cluster-api-provider-hawser/api/v1beta1"
)

const (
	secret  = "apiVersion: v1\nkind: Secret\nmetadata: {name: first}\n"
	unknown = "apiVersion: cert-manager.io/v1\nkind: Issuer\n"
	host    = "apiVersion: infrastructure.cluster.x-k8s.io/v1beta1\nkind: HawserHost\nmetadata: {name: second}\nspec: {port: 2222}\n"
)

func TestKnownKindsComeInOrder(t *testing.T) {
	NewWithT(t).Expect(Decode([]byte("# A licence.\n---\n" + secret + "---\n\n---\n" + unknown + "---\n" + host + "---\n# The end.\n"))).To(HaveExactElements(
		And(BeAssignableToTypeOf(&corev1.Secret{}), HaveField("Name", "first")),
		And(BeAssignableToTypeOf(&infrav1.HawserHost{}), HaveField("Spec.Port", int32(2222))),
	))
}

func TestABadDocumentIsNamed(t *testing.T) {
	for _, bad := range []string{"{unclosed", "just text", "metadata: {name: kindless}", "apiVersion: v1\nkind: Secret\nmetadata: {name: 123}"} {
		NewWithT(t).Expect(Decode([]byte(secret+"---\n"+bad))).Error().To(MatchError(HavePrefix("document 2: ")), bad)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(secret + "---\n" + unknown + "---\n" + host))
	f.Fuzz(func(t *testing.T, content []byte) {
		objects, _ := Decode(content)
		NewWithT(t).Expect(objects).NotTo(ContainElement(BeNil()))
	})
}
