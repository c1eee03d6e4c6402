package gputitles

import (
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
)

func TestCalls(t *testing.T) {
	calls := build(t, "calls")
	calls.pass(t, "--", "wave32", "wave64", "new-target", "user-data", "fetch")
	t.Run("miss", func(t *testing.T) {
		r := calls.run(t, "--", "miss").WantStatus(126).WantStdout("pc 0x")
		pc, _, _ := strings.Cut(r.Stdout, "\n")
		r.WantStderr(pc + ": jump to unknown target 0xdead00000")
	})
}

func TestDriverRoutineAndOrderedCount(t *testing.T) { build(t, "ordered").pass(t) }

func TestDescriptorsThatAreNotConstant(t *testing.T) {
	descriptors := build(t, "descriptors")
	descriptors.pass(t, "--", "control-flow", "by-lane", "by-index", "pointers", "buffers", "stores", "types", "garbage", "pixels")
	t.Run("large-table", func(t *testing.T) {
		if vulkantest.Open(t).Features.ImageArrays {
			descriptors.pass(t, "--", "large-table")
		} else {
			descriptors.run(t, "--", "large-table").WantStatus(126).WantStderr("shaderSampledImageArrayNonUniformIndexing")
		}
	})
	t.Run("beyond", func(t *testing.T) {
		r := descriptors.run(t, "--", "beyond").WantStatus(126).WantStdout("at 0x")
		at, _, _ := strings.Cut(r.Stdout, "\n")
		r.WantStderr("in no known table, " + at)
	})
}

func TestRayIntersection(t *testing.T) { build(t, "rays").pass(t) }
