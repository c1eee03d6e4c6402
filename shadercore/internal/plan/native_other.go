//go:build !linux || !amd64

package plan

import "github.com/caliban-hle/caliban/shadercore/abi"

func load(*native) *native { return nil }

func call(*byte, *uint32, *abi.Bindings, *native) outcome { panic("unreachable") }
