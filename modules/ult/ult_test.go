package ult_test

import (
	"testing"

	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/internal/e2e"
)

func TestUlt(t *testing.T) {
	e2e.Run(t, "run", guesttest.Build(t, "testdata/ult.c"), "--headless", "--timeout", "60s").WantStatus(0).WantStdout(" 0 failed")
}
