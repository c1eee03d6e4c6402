package gputitles

import "testing"

func TestTheKitsShadersAndHelpers(t *testing.T) { build(t, "kit").pass(t) }
