package fiber_test

import (
	"testing"

	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/internal/e2e"
)

func TestFibers(t *testing.T) {
	run := []string{"run", guesttest.Build(t, "testdata/fibers.c"), "--headless", "--timeout", "60s"}
	e2e.Run(t, run...).WantStatus(0).WantStdout(" 0 failed")
	e2e.Run(t, append(run, "--trace", "libSceFiber.sceFiberSwitch")...).WantStatus(0).WantStdout(" 0 failed")
	e2e.Run(t, append(run, "--", "overflow")...).WantStatus(126).WantStderr(`fiber "greedy" overflowed its stack of 512 bytes`)
}
