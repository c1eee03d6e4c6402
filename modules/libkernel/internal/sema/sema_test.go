package sema

import (
	"testing"

	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

func TestWaiters(t *testing.T) {
	m := mt.New(t, "libkernel")
	out, count := mt.Out[uint64](m), mt.Out[int32](m)
	m.Returns(0, "sceKernelCreateSema", out, "s", 1, 1, 5, nil)
	s := mt.Get(m, out)
	wait := func(units int) *mt.Pending {
		return m.NewThread("waiter").Start("sceKernelWaitSema", s, units, nil).Blocked()
	}
	ends := func(p *mt.Pending, want uint32) {
		t.Helper()
		if got := p.Wait().Uint32(); got != want {
			t.Errorf("the wait gave %#x, want %#x", got, want)
		}
	}

	greedy, first, second := wait(5), wait(2), wait(2)
	m.Returns(0, "sceKernelSignalSema", s, 1)
	ends(first, 0)
	m.Returns(0, "sceKernelCancelSema", s, -1, count)
	ends(greedy, 0x80020055)
	ends(second, 0x80020055)
	if got := mt.Get(m, count); got != 2 {
		t.Errorf("cancelled %d waiters, want 2", got)
	}
	m.Returns(0, "sceKernelPollSema", s, 1) // the initial count is back

	timeout := mt.In(m, uint32(1000))
	m.Returns(0x8002003c, "sceKernelWaitSema", s, 1, timeout)
	if left := mt.Get(m, timeout); left != 0 {
		t.Errorf("%d µs are left after a timeout", left)
	}
	m.Returns(0x8002000e, "sceKernelWaitSema", s, 1, mt.Unmapped)

	last := wait(1)
	m.Returns(0, "sceKernelDeleteSema", s)
	ends(last, 0x8002000d)
	m.Returns(0, "sceKernelCreateSema", out, "s", 1, 1, 5, nil)
	m.Returns(0x80020003, "sceKernelPollSema", s, 1) // the old handle does not find the new semaphore
}
