package gputitles

import "testing"

// onBothPaths runs a title with mesh shaders, where the device has them, and without.
func onBothPaths(t *testing.T, name string) {
	title := build(t, name)
	for _, setting := range []string{"mesh_shaders=true", "mesh_shaders=false"} {
		t.Run(setting, func(t *testing.T) { title.pass(t, option(setting)) })
	}
}

func TestBarriersInPassthroughPrograms(t *testing.T) { onBothPaths(t, "passthrough") }
func TestCullingAndGeometryPrograms(t *testing.T)    { onBothPaths(t, "ngg") }
func TestTessellation(t *testing.T)                  { onBothPaths(t, "tessellation") }
