package libkernel_test

import (
	"bytes"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	_ "github.com/caliban-hle/caliban/modules/libkernel"
)

// The expected values in this file were recorded on a PS5: by prosper's console oracle (kernel, kernelx and posix)
// and by obSCEne. Each call of want is one recorded call, in the recorded order.

const (
	sceEPERM     = 0x80020001
	sceENOENT    = 0x80020002
	sceESRCH     = 0x80020003
	sceEDEADLK   = 0x8002000b
	sceEBUSY     = 0x80020010
	sceEINVAL    = 0x80020016
	sceENOTSUP   = 0x8002002d
	sceETIMEDOUT = 0x8002003c
	minusOne     = 1<<64 - 1
	untouched    = mt.Poison * 0x0101010101010101
)

type replay struct {
	*mt.Module
	t *testing.T
}

func newReplay(t *testing.T) replay { return replay{mt.New(t, "libkernel"), t} }

// want compares all of rax.
func (r replay) want(result uint64, export string, args ...any) {
	r.t.Helper()
	if got := r.Call(export, args...).Uint64(); got != result {
		r.t.Errorf("%s%x = %#x, and %#x on a console", export, args, got, result)
	}
}

// each makes one call for each result, with the same arguments.
func (r replay) each(export string, arg any, results ...uint64) {
	r.t.Helper()
	for _, result := range results {
		r.want(result, export, arg)
	}
}

// settings makes one call for each value.
func (r replay) settings(result uint64, export string, object any, values ...int) {
	r.t.Helper()
	for _, value := range values {
		r.want(result, export, object, value)
	}
}

func (r replay) create(export string, args ...any) framework.Ptr[uint64] {
	r.t.Helper()
	slot := mt.Out[uint64](r.Module)
	r.want(0, export, append([]any{slot}, args...)...)
	return slot
}

func holds[T comparable](r replay, p framework.Ptr[T], value T) {
	r.t.Helper()
	if got := mt.Get(r.Module, p); got != value {
		r.t.Errorf("wrote %#v, and %#v on a console", got, value)
	}
}

func reads[T comparable](r replay, export string, object any, value T) {
	r.t.Helper()
	out := mt.Out[T](r.Module)
	r.want(0, export, object, out)
	holds(r, out, value)
}

func TestConsoleSemaphores(t *testing.T) {
	r := newReplay(t)
	s := mt.Get(r.Module, r.create("sceKernelCreateSema", "s", 0, 2, 3, nil))
	r.settings(0, "sceKernelPollSema", s, 1)
	r.settings(sceEBUSY, "sceKernelPollSema", s, 2)
	r.settings(sceEINVAL, "sceKernelPollSema", s, 0, 100)
	r.settings(sceEINVAL, "sceKernelSignalSema", s, 5)
	r.settings(0, "sceKernelSignalSema", s, 1)
	r.settings(sceEINVAL, "sceKernelSignalSema", s, 0)
	r.settings(0, "sceKernelPollSema", s, 2)
	r.want(0, "sceKernelDeleteSema", s)
	r.want(sceESRCH, "sceKernelPollSema", s, 1)
	r.want(sceESRCH, "sceKernelSignalSema", s, 1)
	r.want(sceESRCH, "sceKernelDeleteSema", s)
	for _, args := range [][]any{{"s", 0, 5, 3}, {"s", 0, 0, 0}, {"s", 0, -1, 3}, {nil, 0, 0, 1}} {
		r.want(sceEINVAL, "sceKernelCreateSema", append([]any{mt.Out[uint64](r.Module)}, args...)...)
	}
	s = mt.Get(r.Module, r.create("sceKernelCreateSema", "s", 0, 2, 3, nil))
	r.settings(sceEINVAL, "sceKernelSignalSema", s, 2)
	r.settings(0, "sceKernelSignalSema", s, 1)
	r.settings(sceEINVAL, "sceKernelSignalSema", s, 1)
	r.want(0, "sceKernelDeleteSema", s)
}

func TestConsoleMutexes(t *testing.T) {
	const lock, try, unlock, destroy = "scePthreadMutexLock", "scePthreadMutexTrylock", "scePthreadMutexUnlock", "scePthreadMutexDestroy"
	r := newReplay(t)
	m := r.create("scePthreadMutexInit", nil, "m")
	r.each(lock, m, 0)
	r.each(try, m, sceEBUSY)
	r.each(unlock, m, 0, sceEPERM)
	r.each(try, m, 0)
	r.each(destroy, m, sceEBUSY)
	r.each(unlock, m, 0)
	r.each(destroy, m, 0)

	attr := r.create("scePthreadMutexattrInit")
	r.settings(0, "scePthreadMutexattrSettype", attr, 2)
	r.settings(sceEINVAL, "scePthreadMutexattrSettype", attr, 99)
	r.settings(0, "scePthreadMutexattrSettype", attr, 2)
	m = r.create("scePthreadMutexInit", attr, "recursive")
	r.each(lock, m, 0, 0)
	r.each(try, m, 0)
	r.each(unlock, m, 0, 0, 0, sceEPERM)
	r.each(destroy, m, 0)
	r.each("scePthreadMutexattrDestroy", attr, 0)

	attr = r.create("scePthreadMutexattrInit")
	r.settings(0, "scePthreadMutexattrSettype", attr, 1)
	m = r.create("scePthreadMutexInit", attr, "error-checking")
	r.each(lock, m, 0, sceEDEADLK)
	r.each(unlock, m, 0, sceEPERM)
	r.each(destroy, m, 0)
	r.each("scePthreadMutexattrDestroy", attr, 0)

	attr = r.create("scePthreadMutexattrInit")
	r.settings(sceEINVAL, "scePthreadMutexattrSettype", attr, 0)
	r.settings(0, "scePthreadMutexattrSettype", attr, 1, 2, 3, 4)
	r.settings(sceEINVAL, "scePthreadMutexattrSettype", attr, 99)
	r.settings(0, "scePthreadMutexattrSetprotocol", attr, 0, 1, 2)
	r.settings(sceEINVAL, "scePthreadMutexattrSetprotocol", attr, 3, 99)
	r.each("scePthreadMutexattrDestroy", attr, 0, sceEINVAL)
}

func TestConsoleConditions(t *testing.T) {
	r := newReplay(t)
	c := r.create("scePthreadCondInit", nil, "c")
	r.each("scePthreadCondSignal", c, 0)
	r.each("scePthreadCondBroadcast", c, 0)
	r.each("scePthreadCondDestroy", c, 0, sceEINVAL)
	r.each("scePthreadCondattrDestroy", r.create("scePthreadCondattrInit"), 0)

	m, c := r.create("scePthreadMutexInit", nil, "m"), r.create("scePthreadCondInit", nil, "c")
	r.each("scePthreadMutexLock", m, 0)
	r.want(sceETIMEDOUT, "scePthreadCondTimedwait", c, m, 1000)
	for _, result := range []uint64{sceETIMEDOUT, 0} {
		r.want(result, "scePthreadMutexTimedlock", m, 1000)
		r.each("scePthreadMutexUnlock", m, 0)
	}
	r.each("scePthreadCondDestroy", c, 0)
	r.each("scePthreadMutexDestroy", m, 0)
}

func TestConsoleBarriers(t *testing.T) {
	r := newReplay(t)
	r.each("scePthreadBarrierDestroy", r.create("scePthreadBarrierInit", nil, 1, "b"), 0, sceEINVAL)
	slot := mt.Out[uint64](r.Module)
	r.want(sceEINVAL, "scePthreadBarrierInit", slot, nil, 0, "b")
	holds(r, slot, untouched)
}

func TestConsoleRWLocks(t *testing.T) {
	r := newReplay(t)
	l := r.create("scePthreadRwlockInit", nil, "l")
	r.each("scePthreadRwlockRdlock", l, 0)
	r.each("scePthreadRwlockTryrdlock", l, 0)
	r.each("scePthreadRwlockTrywrlock", l, sceEBUSY)
	r.each("scePthreadRwlockUnlock", l, 0, 0, sceEPERM)
	r.each("scePthreadRwlockWrlock", l, 0)
	r.each("scePthreadRwlockTryrdlock", l, sceEBUSY)
	r.each("scePthreadRwlockTrywrlock", l, sceEBUSY)
	r.want(sceETIMEDOUT, "scePthreadRwlockTimedrdlock", l, 1000)
	r.want(sceETIMEDOUT, "scePthreadRwlockTimedwrlock", l, 1000)
	r.each("scePthreadRwlockUnlock", l, 0)
	r.each("scePthreadRwlockDestroy", l, 0, sceEINVAL)
	r.each("scePthreadRwlockattrDestroy", r.create("scePthreadRwlockattrInit"), 0)
}

func TestConsoleThreadAttributesAndKeys(t *testing.T) {
	r := newReplay(t)
	a := r.create("scePthreadAttrInit")
	reads(r, "scePthreadAttrGetdetachstate", a, int32(0))
	r.settings(0, "scePthreadAttrSetdetachstate", a, 1)
	reads(r, "scePthreadAttrGetdetachstate", a, int32(1))
	r.settings(sceEINVAL, "scePthreadAttrSetdetachstate", a, 7)
	reads(r, "scePthreadAttrGetstacksize", a, uint64(0x10000))
	r.settings(0, "scePthreadAttrSetstacksize", a, 0x20000)
	reads(r, "scePthreadAttrGetstacksize", a, uint64(0x20000))
	r.settings(sceEINVAL, "scePthreadAttrSetstacksize", a, 0x100, 0)
	r.settings(0, "scePthreadAttrSetstacksize", a, 0x20123)
	for policy, result := range map[int]uint64{0: sceENOTSUP, 1: 0, 2: sceENOTSUP, 3: 0, 7: sceENOTSUP} {
		r.want(result, "scePthreadAttrSetschedpolicy", a, policy)
	}
	r.settings(0, "scePthreadAttrSetinheritsched", a, 0)
	r.settings(sceENOTSUP, "scePthreadAttrSetinheritsched", a, 1, 2)
	r.each("scePthreadAttrDestroy", a, 0, sceEINVAL)

	key := uint32(mt.Get(r.Module, r.create("scePthreadKeyCreate", nil)))
	r.each("scePthreadGetspecific", key, 0)
	r.want(0, "scePthreadSetspecific", key, 0x1234)
	r.each("scePthreadGetspecific", key, 0x1234)
	r.each("scePthreadKeyDelete", key, 0)
	r.want(sceEINVAL, "scePthreadSetspecific", key, 0x1234)
	r.each("scePthreadKeyDelete", key, sceEINVAL)
	r.each("scePthreadKeyDelete", 0x7ffff, sceEINVAL)
}

func TestConsoleEventFlags(t *testing.T) {
	r := newReplay(t)
	f := mt.Get(r.Module, r.create("sceKernelCreateEventFlag", "f", 0x21, 0, nil))
	wait := func(result, pattern uint64, mode int, bits uint64) {
		t.Helper()
		seen, timeout := mt.Out[uint64](r.Module), mt.In(r.Module, uint32(0))
		r.want(result, "sceKernelWaitEventFlag", f, pattern, mode, seen, timeout)
		holds(r, seen, bits)
		holds(r, timeout, 0)
	}
	wait(sceETIMEDOUT, 1, 1, 0)
	r.want(0, "sceKernelSetEventFlag", f, 5)
	wait(0, 1, 1, 5)
	wait(0, 6, 2, 5)
	wait(0, 5, 0x22, 5)
	wait(sceETIMEDOUT, 1, 1, 0)
	r.want(0, "sceKernelSetEventFlag", f, 0xf0)
	r.want(0, "sceKernelClearEventFlag", f, ^0xf0)
	wait(sceETIMEDOUT, 0xf0, 1, 0)
	wait(sceEINVAL, 0, 1, untouched)
	wait(sceEINVAL, 1, 0, untouched)
	r.want(0, "sceKernelDeleteEventFlag", f)
	r.want(sceEINVAL, "sceKernelCreateEventFlag", mt.Out[uint64](r.Module), nil, 0x21, 0, nil)
	r.want(sceEINVAL, "sceKernelCreateEventFlag", mt.Out[uint64](r.Module), "f", 0xffff, 0, nil)
}

func TestConsoleEventQueues(t *testing.T) {
	r := newReplay(t)
	q := mt.Get(r.Module, r.create("sceKernelCreateEqueue", "q"))
	wait := func(result uint64, room int, count int32) {
		t.Helper()
		events, out := r.Alloc(64), mt.Out[int32](r.Module)
		r.want(result, "sceKernelWaitEqueue", q, events, room, out, mt.In(r.Module, uint32(0)))
		holds(r, out, count)
		if count == 0 && bytes.Count(r.Bytes(events, 64), []byte{mt.Poison}) != 64 {
			t.Error("a failed wait wrote an event")
		}
	}
	wait(sceETIMEDOUT, 2, 0)
	r.want(0, "sceKernelAddUserEvent", q, 7)
	r.want(0, "sceKernelTriggerUserEvent", q, 7, 0x1234)
	wait(0, 2, 1)
	r.want(sceENOENT, "sceKernelTriggerUserEvent", q, 99, 0)
	r.want(0, "sceKernelDeleteUserEvent", q, 7)
	r.want(sceENOENT, "sceKernelDeleteUserEvent", q, 7)
	wait(sceEINVAL, 0, 0)
	r.want(0, "sceKernelDeleteEqueue", q)
	r.want(sceEINVAL, "sceKernelCreateEqueue", mt.Out[uint64](r.Module), nil)
}

func TestConsolePOSIXThreads(t *testing.T) {
	const eperm, ebusy, einval = 1, 16, 22
	r := newReplay(t)
	m := r.create("pthread_mutex_init", nil)
	r.each("pthread_mutex_lock", m, 0)
	r.each("pthread_mutex_trylock", m, ebusy)
	r.each("pthread_mutex_unlock", m, 0)
	r.each("pthread_mutex_trylock", m, 0)
	r.each("pthread_mutex_unlock", m, 0, eperm)
	r.each("pthread_mutex_destroy", m, 0)
	m = r.create("pthread_mutex_init", nil)
	r.each("pthread_mutex_lock", m, 0)
	r.each("pthread_mutex_destroy", m, ebusy)
	r.each("pthread_mutex_unlock", m, 0)
	r.each("pthread_mutex_destroy", m, 0, einval)
	c := r.create("pthread_cond_init", nil)
	r.each("pthread_cond_signal", c, 0)
	r.each("pthread_cond_destroy", c, 0)
	l := r.create("pthread_rwlock_init", nil)
	r.each("pthread_rwlock_rdlock", l, 0)
	r.each("pthread_rwlock_trywrlock", l, ebusy)
	r.each("pthread_rwlock_unlock", l, 0)
	r.each("pthread_rwlock_destroy", l, 0)
	key := uint32(mt.Get(r.Module, r.create("pthread_key_create", nil)))
	r.want(0, "pthread_setspecific", key, 0x4321)
	r.each("pthread_getspecific", key, 0x4321)
	r.each("pthread_key_delete", key, 0)
	a := r.create("pthread_attr_init")
	r.settings(0, "pthread_attr_setstacksize", a, 0x20000)
	r.settings(einval, "pthread_attr_setstacksize", a, 0x100)
	r.each("pthread_attr_destroy", a, 0)
}

func TestConsoleSignalsAndScheduling(t *testing.T) {
	r := newReplay(t)
	r.want(0, "signal", 30, 1)
	r.want(1, "signal", 30, 0)
	for _, signal := range []int{9, 0, 1000} {
		r.want(minusOne, "signal", signal, 1)
	}
	r.want(0, "getrusage", 0, r.Alloc(144))
	r.want(minusOne, "getrusage", 99, r.Alloc(144))
	for _, policy := range []int{0, 1, 2, 3, 4, 99} {
		low, high := uint64(minusOne), uint64(minusOne)
		if policy == 1 || policy == 3 {
			low, high = 0x100, 0x2ff
		}
		r.want(high, "sched_get_priority_max", policy)
		r.want(low, "sched_get_priority_min", policy)
	}
	r.want(0, "usleep", 0)
	r.want(0, "usleep", 1000)
}

func TestConsoleSyncProbes(t *testing.T) { // obSCEne's
	r := newReplay(t)
	attr := r.create("scePthreadMutexattrInit")
	reads(r, "scePthreadMutexattrGettype", attr, int32(1))
	for kind, second := range map[int]uint64{1: sceEBUSY, 2: 0, 3: sceEBUSY, 4: sceEINVAL} {
		r.want(0, "scePthreadMutexattrSettype", attr, kind)
		r.each("scePthreadMutexTrylock", r.create("scePthreadMutexInit", attr, "m"), 0, second)
	}
	reads(r, "scePthreadAttrGetstackaddr", r.create("scePthreadAttrInit"), uint64(0))
	r.want(sceESRCH, "sceKernelPollSema", 0, 1)
	r.want(sceESRCH, "sceKernelPollSema", -1, 1)
	r.want(sceESRCH, "sceKernelPollEventFlag", 0, 1, 1, nil)
	r.want(sceESRCH, "sceKernelDeleteEventFlag", 0)
	f := mt.Get(r.Module, r.create("sceKernelCreateEventFlag", "f", 0x21, 1, nil))
	for mode, result := range map[int]uint64{0: sceEINVAL, 1: sceEBUSY, 2: 0, 0x11: sceEBUSY} {
		r.want(result, "sceKernelPollEventFlag", f, 3, mode, nil)
	}
	r.want(1, "sceKernelIsNeoMode")
	const version = "\xa5\xa5\xa5\xa5\xa5\xa5\xa5\xa513.090.001\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x09\x13"
	out := mt.Out[[40]byte](r.Module)
	r.want(0, "sceKernelGetSystemSwVersion", out)
	holds(r, out, [40]byte([]byte(version)))
}
