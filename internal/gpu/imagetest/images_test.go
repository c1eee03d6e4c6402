package imagetest

import (
	"testing"

	"github.com/caliban-hle/caliban/internal/gpu/render"
)

func TestImages(t *testing.T) {
	r := newRig(t, render.Config{})
	t.Logf("%s, %s", r.device.Name, r.device.Driver)
	r.contrast(t, "primitives", primitiveScenes())
	r.play(t, "indices", indexScenes())
	r.contrast(t, "raster", rasterScenes())
	r.play(t, "scissors", scissorScenes())
	r.contrast(t, "wave32", programScenes(false))
	r.contrast(t, "wave64", programScenes(true))
	r.contrast(t, "blend", blendScenes())
	r.contrast(t, "depth", depthScenes())
	r.contrast(t, "stencil", stencilScenes())
	r.contrast(t, "msaa", multisampleScenes())
	r.play(t, "targets", targetScenes())
	r.play(t, "formats", formatScenes())
	r.play(t, "tiling", tilingScenes())
	r.contrast(t, "textures", textureScenes())
	r.contrast(t, "samplers", samplerScenes())
	r.play(t, "memory", memoryScenes())
}

// TestMemoryModes repeats the scenes about memory, which TestImages draws with imports and room to spare.
func TestMemoryModes(t *testing.T) {
	const tiny = 256 << 10
	for name, config := range map[string]render.Config{
		"copied": {CopyMemory: true}, "tiny-budget": {Budget: tiny}, "copied-tiny-budget": {CopyMemory: true, Budget: tiny},
	} {
		t.Run(name, func(t *testing.T) {
			list := memoryScenes()
			list["stores"], list["indirect"] = programScenes(false)["stores-after-barrier"], indexScenes()["indirect-multi-indexed"]
			newRig(t, config).play(t, "memory", list)
		})
	}
}
