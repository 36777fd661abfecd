// Command bundles assembles the lab's bundles and test image from the programs that hack/tools.mk installs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

const usage = `usage: bundles bundle -tools DIR -kubernetes VERSION -containerd VERSION -capi VERSION -out FILE
       bundles test-image -tools DIR -out FILE`

type options struct {
	tools, kubernetes, containerd, capi, out string
}

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bundles:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return errors.New(usage)
	}
	var o options
	flags := flag.NewFlagSet(args[0], flag.ContinueOnError)
	flags.StringVar(&o.tools, "tools", "out/tools", "folder of installed tools")
	flags.StringVar(&o.kubernetes, "kubernetes", "", "Kubernetes version")
	flags.StringVar(&o.containerd, "containerd", "", "containerd version")
	flags.StringVar(&o.capi, "capi", "", "Cluster API version of the component files")
	flags.StringVar(&o.out, "out", "", "file to write")
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}
	switch {
	case args[0] == "bundle" && o.out != "" && o.kubernetes != "" && o.containerd != "" && o.capi != "":
		return writeFile(o.out, func(w io.Writer) error { return o.writeBundle(ctx, w) })
	case args[0] == "test-image" && o.out != "":
		return writeFile(o.out, o.writeTestImage)
	}
	return errors.New(usage)
}

// writeFile leaves path whole or untouched, so that make never takes half a file for a finished one.
func writeFile(path string, write func(io.Writer) error) error {
	const worldReadable = 0o644
	f, err := os.CreateTemp(filepath.Dir(path), ".partial.")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }()
	if err := errors.Join(write(f), f.Chmod(worldReadable), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

func (o options) tool(parts ...string) string {
	return filepath.Join(o.tools, filepath.Join(parts...))
}

func (o options) kubernetesProgram(name string) string {
	return o.tool("kubernetes-"+o.kubernetes, name)
}
