// Package crd holds Hawser's CustomResourceDefinitions, as controller-gen wrote them.
package crd

import "embed"

// Files has one definition in each file of the folder bases.
//
//go:embed bases/*.yaml
var Files embed.FS
