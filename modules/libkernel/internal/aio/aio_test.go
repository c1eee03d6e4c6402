package aio

import (
	"testing"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/moduletest"
	_ "github.com/caliban-hle/caliban/modules/libkernel/internal/files"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vfs"
)

func expect[T comparable](t *testing.T, m *moduletest.Module, p framework.Ptr[T], want T) {
	t.Helper()
	if got := moduletest.Get(m, p); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func caller(t *testing.T, m *moduletest.Module) func(uint32, string, ...any) {
	return func(want uint32, export string, args ...any) {
		t.Helper()
		if got := m.Call("sceKernelAio"+export, args...).Uint32(); got != want {
			t.Fatalf("%s returned %#x, want %#x", export, got, want)
		}
	}
}

func TestWriteThenRead(t *testing.T) {
	m := moduletest.New(t, "libkernel")
	call, fd := caller(t, m), m.Call("open", "/data/a", 0x202, 0o666).Uint64()
	results, ids, states := moduletest.Out[[2][2]int64](m), moduletest.Out[[2]int32](m), moduletest.Out[[2]int32](m)
	moduletest.Set(m, results, [2][2]int64{})
	pair := func(buffer framework.Addr, second uint64) framework.Ptr[uint64] { // offset, size, buffer, result, descriptor
		return moduletest.In(m, 3, 3, uint64(buffer), uint64(results), fd, 0, 3, uint64(buffer+3), uint64(results+16), second)
	}
	call(0, "InitializeParam", m.Alloc(60))
	call(0, "SetParam", m.Alloc(20))
	call(0, "InitializeImpl", m.Alloc(60), 60)
	for _, submit := range []string{"SubmitWriteCommands", "SubmitReadCommands"} {
		buffer := m.Copy([]byte(map[string]string{"SubmitWriteCommands": "defabc", "SubmitReadCommands": "......"}[submit]))
		call(0, submit, pair(buffer, fd), 2, 1, ids)
		id := moduletest.Get(m, ids)[0]
		call(0, "WaitRequest", id, states, nil)
		expect(t, m, results, [2][2]int64{{3, 3}, {3, 3}})
		expect(t, m, framework.Ptr[[6]byte](buffer), [6]byte([]byte("defabc")))
		call(0, "CancelRequest", id, states)
		call(0, "PollRequest", id, states+4)
		expect(t, m, states, [2]int32{3, 3})
		call(0, "DeleteRequest", id, states)
		call(0x80020016, "PollRequest", id, states)
	}
	for _, submit := range []string{"SubmitWriteCommandsMultiple", "SubmitReadCommandsMultiple"} {
		call(0, submit, pair(m.Alloc(6), 99), 2, 1, ids)
		call(0, "WaitRequests", ids, 2, states, 1, nil)
		expect(t, m, results, [2][2]int64{{3, 3}, {0x80020009 - 1<<32, 4}})
		call(0, "DeleteRequests", ids, 2, states)
		expect(t, m, states, [2]int32{})
	}
	call(0x8002000e, "SubmitReadCommands", moduletest.Unmapped, 1, 1, ids)
	call(0x80020016, "SubmitReadCommands", pair(0, fd), 0, 1, ids)
}

// gated is a request that holds the queue up until the test lets it go.
var gate struct{ entered, open chan struct{} }

func init() {
	gated := func(*vfs.File, []byte, int64) (int, framework.Errno) {
		close(gate.entered)
		<-gate.open
		return 0, 0
	}
	framework.Register("aio's test", construct,
		framework.Func4("sceKernelAioSubmitGated", submitter(gated, (*memory.View).Readable, true), framework.Full),
		framework.Func3("sceKernelAioPollRequests", many((*module).poll), framework.Full),
		framework.Func3("sceKernelAioCancelRequests", many((*module).cancel), framework.Full),
		framework.Func5("sceKernelAioWaitRequests", (*module).waitMany, framework.Full),
	)
}

func TestCancelAndTimeOut(t *testing.T) {
	gate.entered, gate.open = make(chan struct{}), make(chan struct{})
	m := moduletest.New(t, "aio's test")
	call, result := caller(t, m), uint64(m.Alloc(16))
	ids, states := moduletest.Out[[2]int32](m), moduletest.Out[[2]int32](m)
	call(0, "SubmitGated", moduletest.In(m, 0, 0, 0, result, 1, 0, 0, 0, result, 1), 2, 1, ids)
	<-gate.entered
	call(0x8002003c, "WaitRequests", ids, 2, states, 2, moduletest.In[uint32](m, 100))
	expect(t, m, states, [2]int32{2, 1})
	call(0, "CancelRequests", ids, 2, states)
	expect(t, m, states, [2]int32{2, 4})
	call(0, "WaitRequests", ids, 2, states, 2, nil)
	waiting := m.Start("sceKernelAioWaitRequests", ids, 2, states, 1, nil).Blocked()
	close(gate.open)
	waiting.Wait()
	call(0, "PollRequests", ids, 2, states)
	expect(t, m, states, [2]int32{3, 4})
}
