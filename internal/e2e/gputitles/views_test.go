package gputitles

import "testing"

func TestOneAddressWithSeveralViews(t *testing.T) {
	views := build(t, "views")
	t.Run("imported", func(t *testing.T) { views.pass(t) })
	t.Run("copied", func(t *testing.T) { views.pass(t, option("copy_memory=true")) })
}
