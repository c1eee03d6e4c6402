package servicetest

import (
	"testing"

	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/internal/e2e"
)

func TestATitleStartsOffline(t *testing.T) {
	dir := guesttest.Build(t, "testdata/boot.c")
	writeFile(t, dir, "sce_sys/trophy2/trophy00.ucp", trophySet)
	e2e.Run(t, "run", dir, "--headless", "--timeout", "60s").WantStatus(0).WantStdout(" 0 failed").WantStderr("Go on?", "trophy 1 unlocked")
}
