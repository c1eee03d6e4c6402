package imagetest

import (
	"testing"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/gpu/render"
)

// TestMirrors has any device count as discrete, so that shaders write to its own memory.
func TestMirrors(t *testing.T) {
	device := vulkantest.Open(t)
	if !device.Features.HostImport {
		t.Skip("the device cannot import memory")
	}
	device.Type = vulkan.DiscreteGPU
	r := newRig(t, render.Config{Device: device})
	mirrors := func() uint64 { return r.title.renderer.Stats().Resources.Mirrors }

	r.play(t, "buffers", scenes{"stores": programScenes(false)["stores-after-barrier"]})
	before := mirrors()

	r.title.reserve(0, 1<<20)
	start := r.title.free
	j := r.stage(t).job("skinning", 256)
	j.load(32)
	// This gives the job a block of its own. It is too small for a mirror of the whole arena.
	r.title.copy(r.title.free+1<<20, start, int(r.title.free-start))
	if j.verify(); before == 0 || mirrors() == before {
		t.Errorf("buffers have made %d mirrors, and pointers %d", before, mirrors()-before)
	}
}
