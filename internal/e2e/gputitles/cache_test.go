package gputitles

import (
	"testing"

	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/e2e"
)

func TestASecondRunCompilesNoShader(t *testing.T) {
	kit, u := build(t, "kit"), e2e.NewUser(t)
	if vulkantest.Open(t); *caliban != "" {
		u.Binary = absolute(t, *caliban)
	}
	args := []string{"run", string(kit), "--headless", "--", "draw"}
	u.Run(args...).WantStatus(0).WantStderr("loaded=0")
	u.Run(args...).WantStatus(0).WantStderr("compiled=0")
}
