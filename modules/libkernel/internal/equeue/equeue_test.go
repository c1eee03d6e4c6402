package equeue

import (
	"slices"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

type rig struct {
	*mt.Module
	t      *testing.T
	queue  framework.EventQueue
	events framework.Ptr[[4]event]
	count  framework.Ptr[int32]
}

func newRig(t *testing.T) rig {
	m := mt.New(t, "libkernel")
	out := mt.Out[framework.EventQueue](m)
	m.Returns(0, "sceKernelCreateEqueue", out, "q")
	return rig{m, t, mt.Get(m, out), mt.Out[[4]event](m), mt.Out[int32](m)}
}

func (r rig) received() []event {
	events := mt.Get(r.Module, r.events)
	return events[:mt.Get(r.Module, r.count)]
}

func (r rig) poll(want ...event) {
	r.t.Helper()
	r.Call("sceKernelWaitEqueue", r.queue, r.events, 4, r.count, mt.In(r.Module, uint32(0)))
	if got := r.received(); !slices.Equal(got, want) {
		r.t.Errorf("got %+v, want %+v", got, want)
	}
}

func (r rig) block() *mt.Pending {
	return r.NewThread("waiter").Start("sceKernelWaitEqueue", r.queue, r.events, 4, r.count, nil).Blocked()
}

func TestUserEvents(t *testing.T) {
	r := newRig(t)
	r.Returns(0, "sceKernelAddUserEvent", r.queue, 1)
	r.Returns(0, "sceKernelAddUserEventEdge", r.queue, 2)
	r.Returns(0, "sceKernelTriggerUserEvent", r.queue, 2, 20)
	r.Returns(0, "sceKernelTriggerUserEvent", r.queue, 1, 10)
	level := event{1, -11, 0x01, 0, 10, 10}
	r.poll(event{2, -11, 0x21, 0, 20, 20}, level)
	r.poll(level)
	r.Returns(0, "sceKernelDeleteUserEvent", r.queue, 1)
	r.poll()

	waiter := r.block()
	r.Returns(0, "sceKernelDeleteEqueue", r.queue)
	if got := waiter.Wait().Uint32(); got != 0x80020009 {
		t.Errorf("a wait on a deleted queue gave %#x", got)
	}
}

func TestTimers(t *testing.T) {
	r := newRig(t)
	waiter := r.block()
	r.Returns(0, "sceKernelAddHRTimerEvent", r.queue, 1, mt.In[int64](r.Module, 0, 500_000), 77)
	waiter.Wait()
	if got := r.received(); !slices.Equal(got, []event{{1, -15, 0x11, 0, 0, 77}}) {
		t.Errorf("got %+v", got)
	}
	r.Returns(0x80020002, "sceKernelDeleteHRTimerEvent", r.queue, 1) // it fires once

	start := time.Now()
	r.Returns(0, "sceKernelAddTimerEvent", r.queue, 2, 1000, 88)
	time.Sleep(5 * time.Millisecond)
	r.Returns(0, "sceKernelWaitEqueue", r.queue, r.events, 4, r.count, nil)
	if got := r.received(); len(got) != 1 || got[0].Filter != -7 || got[0].UserData != 88 || got[0].Data < 5 || got[0].Data > time.Since(start).Milliseconds() {
		t.Errorf("want one event that counts every expiry, got %+v", got)
	}
	r.Returns(0, "sceKernelDeleteTimerEvent", r.queue, 2)
	r.poll()
}

func TestService(t *testing.T) {
	r := newRig(t)
	service, key := mt.Need[framework.EventQueues](r.Module), framework.EventKey{Ident: 3, Filter: framework.FilterVideoOut}
	with := func(data int64) event { return event{3, -13, 0x21, 0, data, 9} }
	increment := func(pending int64) int64 { return pending + 1 }
	if err := service.Add(r.queue, key, 9); err != 0 {
		t.Fatal(err)
	}
	for range 2 {
		service.Trigger(r.queue, key, increment)
		service.Trigger(r.queue, key, increment)
		r.poll(with(2))
	}
	for data := range int64(5) {
		service.Post(r.queue, key, data)
	}
	r.poll(with(0), with(1), with(2), with(3))
	r.poll(with(4))
	if service.Delete(r.queue, key) != 0 || service.Trigger(r.queue, key, increment) {
		t.Error("the registration outlived Delete")
	}
}

func TestAccessors(t *testing.T) {
	m := mt.New(t, "libkernel")
	e := mt.In(m, event{1, -2, 0x4000, 3, 4, 5})
	for name, want := range map[string]int32{"Id": 1, "Filter": -2, "Fflags": 3, "Data": 4, "UserData": 5, "Error": 4} {
		if got := m.Call("sceKernelGetEvent"+name, e).Int32(); got != want {
			t.Errorf("%s is %d, want %d", name, got, want)
		}
	}
}

func TestAFencePostsWhileEventsWaitForTheGPU(t *testing.T) {
	r := newRig(t)
	service, key := mt.Need[framework.EventQueues](r.Module), framework.EventKey{Ident: 3, Filter: framework.FilterVideoOut}
	space := mt.Need[*memory.Space](r.Module)
	page, _ := space.Map(memory.Region{Size: memory.PageSize, Kind: memory.Flexible, Prot: memory.Read | memory.Write}, memory.Placement{})
	r.events = framework.Ptr[[4]event](page)
	service.Add(r.queue, key, 9)
	defer space.AddHolder(func(framework.Addr) { service.Post(r.queue, key, 2) })()
	waiter := r.block()
	if !space.Hold(page, memory.PageSize) {
		t.Fatal("the page is not held")
	}
	service.Post(r.queue, key, 1)
	waiter.Wait()
	if got := r.received(); !slices.Equal(got, []event{{3, -13, 0x21, 0, 1, 9}}) {
		t.Errorf("got %+v", got)
	}
	r.poll(event{3, -13, 0x21, 0, 2, 9})
}
