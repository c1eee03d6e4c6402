//go:build race

package native

// #cgo CFLAGS: -DCALIBAN_RACE
import "C"
