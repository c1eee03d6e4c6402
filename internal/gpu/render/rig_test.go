package render

import (
	"encoding/binary"
	"os"
	"testing"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/defaults"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

//go:generate sh -c "llvm-mc-19 -triple=amdgcn -mcpu=gfx1013 -mattr=+wavefrontsize32 -filetype=obj testdata/programs.s | llvm-objcopy-19 -O binary --only-section=.text - testdata/programs.bin"

// The rig's memory. The programs are those of testdata/programs.s.
const (
	base, mappedBytes       = 0x3_0000_0000, 32 << 20
	results, table, surface = base + 16<<20, base + 17<<20, base + 24<<20
	literal                 = 0x12345
)

const (
	storeSum = base + 256*iota
	storeThroughPointer
	untranslatable
	callThroughTable
	returnOne
	returnTwo
	returnThree
	threeCorners
	redAndGreen
)

// rig is guest memory, a device and a queue's registers.
type rig struct {
	testing.TB
	*Renderer
	space  *memory.Space
	gpu    *vulkan.Device
	queue  *gpu.Registers
	config Config
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t testing.TB, config Config) *rig {
	space, err := memory.New()
	must(t, err)
	t.Cleanup(func() { must(t, space.Close()) })
	_, err = space.Map(memory.Region{Start: base, Size: mappedBytes, Kind: memory.Direct, Prot: memory.Read | memory.Write}, memory.Placement{Fixed: true})
	must(t, err)
	r := &rig{TB: t, space: space, gpu: vulkantest.Open(t), queue: new(*defaults.State()), config: config}
	code, err := os.ReadFile("testdata/programs.bin")
	must(t, err)
	copy(r.bytes(base, len(code)), code)
	r.config.Memory, r.config.Device, r.config.Log = space, r.gpu, zerolog.Nop()
	r.restart()
	t.Cleanup(func() { must(t, r.Close()) })
	return r
}

// restart replaces the renderer, as a new run of the title would.
func (r *rig) restart() {
	if r.Renderer != nil {
		must(r, r.Close())
	}
	var err error
	r.Renderer, err = New(r.config)
	must(r, err)
}

func (r *rig) bytes(address uint64, size int) []byte {
	data, ok := r.space.Writable(memory.Addr(address), uint64(size))
	if !ok {
		r.Fatalf("%#x is not mapped", address)
	}
	return data
}

func (r *rig) word(address uint64) uint32 { return binary.LittleEndian.Uint32(r.bytes(address, 4)) }

// finish waits for a fence, and returns its error.
func (r *rig) finish() error {
	done := make(chan error, 1)
	r.Retire(func(err error) { done <- err })
	_ = r.Flush() // the fence gets the same error
	return <-done
}

func (r *rig) load(list []Register, file []uint32) {
	for _, register := range list {
		file[register.Offset] = register.Value
	}
	r.queue.ShaderVersion++
	r.queue.ContextVersion++
}

func computeProgram(address uint64) Program {
	const userWords, groupID = 16, 1 << 7
	return Program{Stage: abi.Compute, Wave32: true, Shader: []Register{
		{Offset: regs.ComputeProgram, Value: uint32(address >> 8)}, {Offset: regs.ComputeRsrc1 + 1, Value: userWords<<1 | groupID},
		{Offset: regs.ComputeNumThreads, Value: 1}, {Offset: regs.ComputeNumThreads + 1, Value: 1}, {Offset: regs.ComputeNumThreads + 2, Value: 1},
	}}
}

func rawBuffer(address uint64, size uint32) []uint32 {
	return []uint32{uint32(address), uint32(address >> 32), size, 0x31016fac}
}

var oneGroup = gpu.Dispatch{Size: [3]uint32{1, 1, 1}, Initiator: regs.DispatchWave32}

// dispatch runs one lane with the results in s[0:3], operand in s[4:7] and argument in s8.
func (r *rig) dispatch(address uint64, operand []uint32, argument uint32) error {
	r.load(computeProgram(address).Shader, r.queue.Shader[:])
	user := r.queue.Shader[regs.ComputeUserData:]
	copy(user, rawBuffer(results, 4))
	copy(user[4:], operand)
	user[8] = argument
	return r.Dispatch(r.queue, &oneGroup)
}

// want dispatches, waits, and checks the result.
func (r *rig) want(result uint32, address uint64, operand []uint32, argument uint32) {
	r.Helper()
	must(r, r.dispatch(address, operand, argument))
	must(r, r.finish())
	if got := r.word(results); got != result {
		r.Fatalf("the program at %#x gave %#x, want %#x", address, got, result)
	}
}

func (r *rig) wantCompiled(n int) {
	r.Helper()
	if s := r.Stats().Shaders; s.Compiled != n {
		r.Fatalf("%+v, want %d compiled", s, n)
	}
}
