package eventflag

import (
	"testing"

	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

func TestWaiters(t *testing.T) {
	m := mt.New(t, "libkernel")
	create := func(attr int) uint64 {
		out := mt.Out[uint64](m)
		m.Returns(0, "sceKernelCreateEventFlag", out, "f", attr, 0, nil)
		return mt.Get(m, out)
	}
	// wait starts a wait, and returns the check of how it ends.
	wait := func(f uint64, pattern, mode int) func(result uint32, bits uint64) {
		seen := mt.Out[uint64](m)
		pending := m.NewThread("waiter").Start("sceKernelWaitEventFlag", f, pattern, mode, seen, nil).Blocked()
		return func(result uint32, bits uint64) {
			t.Helper()
			if got := pending.Wait().Uint32(); got != result || mt.Get(m, seen) != bits {
				t.Errorf("the wait gave %#x with bits %#x, want %#x with %#x", got, mt.Get(m, seen), result, bits)
			}
		}
	}

	many := create(0x21)
	both, clearing, behind := wait(many, 3, 0x01), wait(many, 6, 0x12), wait(many, 2, 0x02)
	m.Returns(0, "sceKernelSetEventFlag", many, 1)
	m.Returns(0, "sceKernelSetEventFlag", many, 2)
	both(0, 3)
	clearing(0, 3)
	count := mt.Out[int32](m)
	m.Returns(0, "sceKernelCancelEventFlag", many, 8, count)
	behind(0x80020055, 8)
	if got := mt.Get(m, count); got != 1 {
		t.Errorf("cancelled %d waiters, want 1", got)
	}

	single := create(0x11)
	only := wait(single, 1, 1)
	m.Returns(0x80020001, "sceKernelWaitEventFlag", single, 1, 1, nil, nil)
	m.Returns(0, "sceKernelDeleteEventFlag", single)
	only(0x8002000d, 0)
}
