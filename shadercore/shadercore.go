// Package shadercore compiles RDNA machine code to SPIR-V.
//
// Compile turns a program into a Shader: a module, and a plan that finds the
// module's resources in user data and guest memory. Bind evaluates the plan for
// one draw or dispatch. Package abi has the types that both use.
//
// A module is specialised on a few facts that Compile reads from descriptors
// (formats, image types, call targets), and Bind reports whether they still
// hold. So a driver keeps a short list of shaders for each abi.State and code
// version, uses the first that binds, and compiles another when none does.
package shadercore

import (
	"errors"
	"fmt"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

// Request is a program to compile.
type Request struct {
	abi.State
	// Memory holds the code, and whatever the user data points to.
	Memory abi.Memory
	// UserData is the user SGPRs of the first use. If it is nil, descriptors
	// are taken to be raw buffers and float textures of the instruction's dimension.
	UserData []uint32
}

// Shader is a compiled program. It does not change, so goroutines may share it.
type Shader struct {
	abi.Info
	// SPIRV is the module. Its entry point is "main".
	SPIRV []uint32
}

// Error says why an instruction cannot be translated.
type Error struct {
	PC          uint64
	Instruction string
	Reason      string
}

func (e *Error) Error() string {
	return fmt.Sprintf("pc %#x: %s: %s", e.PC, e.Instruction, e.Reason)
}

var errUnfinished = errors.New("the shader compiler is not implemented")

// Compile translates a program for a device. An instruction that cannot be translated gives an *Error.
func Compile(req *Request, target abi.Target) (*Shader, error) { return nil, errUnfinished }

// Bind fills b for one draw or dispatch, without allocating once b has grown.
// It returns false if the shader was specialised on something that has changed.
func (s *Shader) Bind(userData []uint32, memory abi.Memory, b *abi.Bindings) bool { return false }

// Dump returns the program's IR after each pass, as text.
func Dump(req *Request, target abi.Target) (string, error) { return "", errUnfinished }

// Dispatch is a compute dispatch for Run.
type Dispatch struct {
	Groups [3]uint32
	// Threads is the size of a dispatch with ComputeState.ThreadLimit.
	Threads [3]uint32
	// Memory is the memory that the program reads and writes.
	Memory abi.Regions
	// GDS is the global data share. If it is nil, the dispatch gets a zeroed one.
	GDS []byte
	// MaxSteps ends a dispatch with an error after this many IR instructions; 0 is no limit.
	MaxSteps int64
}

// Run executes a compute program on the CPU, from the same IR that Compile
// turns into SPIR-V. A fault is returned as an *abi.Fault once the dispatch is over.
func Run(req *Request, d *Dispatch) error { return errUnfinished }
