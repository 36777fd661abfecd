// Package manifest reads YAML files of Kubernetes objects.
package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hawser-sh/cluster-api-provider-hawser/internal/scheme"
)

var decoder = serializer.NewCodecFactory(scheme.New()).UniversalDeserializer()

// Decode returns the objects of the kinds that Hawser knows, in order, and leaves out the rest.
func Decode(content []byte) ([]client.Object, error) {
	var objects []client.Object
	documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(content)))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if converted, err := yaml.ToJSON(document); err == nil && string(converted) == "null" {
			continue // It has only comments.
		} else if err == nil {
			document = converted
		}
		decoded, _, err := decoder.Decode(document, nil, nil)
		if object, ok := decoded.(client.Object); ok && err == nil {
			objects = append(objects, object)
		} else if err != nil && !runtime.IsNotRegisteredError(err) {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
	}
}
