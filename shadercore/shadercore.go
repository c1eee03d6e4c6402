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
	"strings"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/cpu"
	"github.com/caliban-hle/caliban/shadercore/internal/passes"
	"github.com/caliban-hle/caliban/shadercore/internal/plan"
	"github.com/caliban-hle/caliban/shadercore/internal/translate"
	"github.com/caliban-hle/caliban/shadercore/isa"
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
	// Feed is the vertex module that draws what a Primitive program's compute module wrote. It
	// needs only the same Params.
	Feed []uint32
	// Code is the memory that holds the instructions, callees included.
	Code []abi.Range
	// Movable is set if the shader also serves the same code at another address.
	// Its faults still give the PCs that it was compiled for.
	Movable bool

	plan *plan.Plan
}

// Error says why an instruction cannot be translated. It has the fields PC, Instruction and Reason.
type Error = translate.Error

// Untranslated returns why the compiler refuses an opcode, or "" if it translates it.
func Untranslated(op isa.Op) string { return translate.Missing(op) }

// Compile translates a program for a device. An instruction that cannot be translated gives an *Error.
func Compile(req *Request, target abi.Target) (*Shader, error) { return compile(req, target, nil) }

// Bind fills b for one draw or dispatch, without allocating once b has grown.
// It returns false if the shader was specialised on something that has changed.
func (s *Shader) Bind(userData []uint32, memory abi.Memory, b *abi.Bindings) bool {
	return s.plan.Bind(userData, memory, b)
}

// Dump returns the program's IR after each pass, as text.
func Dump(req *Request, target abi.Target) (string, error) {
	var text strings.Builder
	_, err := compile(req, target, func(pass string, p *passes.Program) error {
		fmt.Fprintf(&text, "== %s\n%v", pass, p.Func)
		if p.Obstacle != "" {
			fmt.Fprintf(&text, "; not lane-local: %s\n", p.Obstacle)
		}
		return p.Check()
	})
	return text.String(), err
}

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
func Run(req *Request, d *Dispatch) error {
	if req.Stage != abi.Compute {
		return errors.New("the CPU back end runs only compute programs")
	}
	result, _, err := prepare(req, abi.Target{OrderWaves: true, WideAccesses: true}, passes.Together, nil)
	if err != nil {
		return err
	}
	m := cpu.Machine{
		Func: result.Func, State: &req.State, Static: result.Plan.Peek, SharedBytes: result.SharedBytes, Denormals: result.Denormals,
		Groups: d.Groups, Threads: d.Threads, Memory: d.Memory, GDS: d.GDS, MaxSteps: d.MaxSteps,
	}
	for axis := 0; !req.Compute.ThreadLimit && axis < len(m.Threads); axis++ {
		m.Threads[axis] = d.Groups[axis] * req.Compute.GroupSize[axis]
	}
	if m.GDS == nil {
		m.GDS = make([]byte, abi.GDSBytes)
	}
	return m.Run()
}
