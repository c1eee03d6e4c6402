// Package configs holds the profiles that are built into Caliban.
package configs

import "embed"

// FS holds default.toml and titles/<title id>.toml.
//
//go:embed default.toml titles/*.toml
var FS embed.FS
