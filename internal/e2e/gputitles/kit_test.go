package gputitles

import "testing"

func TestTheKitsShadersAndHelpers(t *testing.T) {
	kit := build(t, "kit")
	t.Run("dispatch", func(t *testing.T) { kit.pass(t, "--", "dispatch") })
}
