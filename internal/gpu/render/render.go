// Package render carries a title's draws, dispatches and flips out on Vulkan.
package render

import (
	"errors"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// Config is what a Renderer works with. Only Memory is required.
type Config struct {
	Memory *memory.Space
	// Vulkan chooses the device, unless Device gives one that is open already and stays so.
	Vulkan vulkan.Options
	Device *vulkan.Device
	// Window is where Scan presents; nil is headless.
	Window framework.VulkanWindow
	// CacheDir is the title's cache folder, for shaders and pipelines. If it is empty, none are kept.
	CacheDir string
	// ValidateShaders runs spirv-val on every module.
	ValidateShaders bool
	// CopyMemory copies guest memory even where the device could import it.
	CopyMemory bool
	// Budget bounds imports and cached surfaces, in bytes. 0 derives it from the device.
	Budget uint64
	// Fail is told, on any goroutine, of an error in presenting, which no call could return.
	Fail func(error)
	Log  zerolog.Logger
}

// Register is an entry of a shader header's register list.
type Register = gpu.Register

// Program is a shader as a title registers it.
type Program struct {
	Stage abi.Stage
	// Shader and Context are its registers, with the code's address patched in.
	Shader, Context []Register
	// Wave32 is needed for a compute or vertex program, whose wave size is in neither list.
	Wave32 bool
}

// Renderer is a gpu.Backend on Vulkan.
type Renderer struct{ gpu.Backend }

// New opens the device.
func New(c Config) (*Renderer, error) { return nil, errors.New("the renderer is not implemented") }

// Prepare starts to compile a program in the background. Any goroutine may call it.
func (r *Renderer) Prepare(p Program) {}

// Scan is framework.Scanout's. It never waits for the GPU or the screen.
func (r *Renderer) Scan(buffer *framework.ScanBuffer) framework.Picture { return nil }

// Close finishes the work, saves the caches and frees the device. Call Display.Release first.
func (r *Renderer) Close() error { return nil }
