package gputitles

import (
	"strings"
	"testing"
)

// passEach runs the title once for each case, which is its argument.
func (dir title) passEach(t *testing.T, cases ...string) {
	t.Helper()
	for _, name := range cases {
		t.Run(name, func(t *testing.T) { dir.pass(t, "--", name) })
	}
}

func TestCalls(t *testing.T) {
	calls := build(t, "calls")
	calls.passEach(t, "wave32", "wave64", "new-target", "user-data")
	t.Run("miss", func(t *testing.T) {
		r := calls.run(t, "--", "miss").WantStatus(126).WantStdout("pc 0x")
		pc, _, _ := strings.Cut(r.Stdout, "\n")
		r.WantStderr(pc + ": jump to unknown target 0xdead00000")
	})
}

func TestDriverRoutineAndOrderedCount(t *testing.T) { build(t, "ordered").pass(t) }

func TestDescriptorsThatAreNotConstant(t *testing.T) {
	build(t, "descriptors").passEach(t, "buffers")
}

func TestRayIntersection(t *testing.T) { build(t, "rays").pass(t) }
