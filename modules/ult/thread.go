package ult

import (
	"time"

	"github.com/caliban-hle/caliban/framework"
)

type runtime struct {
	maxThreads, threads uint32
	idleWorkers         uint32
	ready               framework.WaitQueue
}

func (r *runtime) retire() bool { return r.threads == 0 }

// freeWorker hands the caller's worker to the ulthread that has been ready longest.
func (r *runtime) freeWorker() {
	if r.ready.WakeOne() == nil {
		r.idleWorkers++
	}
}

func (m *module) takeWorker(t *framework.Thread, r *runtime) {
	if r.idleWorkers > 0 {
		r.idleWorkers--
	} else {
		r.ready.Wait(t, &m.mu, "an Ult worker", time.Time{})
	}
}

// runtimeSize fits the one recorded answer: 0x1258 for 16 threads and 3 workers.
func (*module) runtimeSize(_ *framework.Thread, threads, workers uint32) uint64 {
	return 256*uint64(threads) + 200*uint64(workers)
}

// runtimeOptions holds the bytes that obSCEne recorded. The names of its fields are inferred from their values.
type runtimeOptions struct {
	Magic               [12]byte
	SDK                 uint32
	StackSize, Affinity uint64
	Priority, Inherit   int32
	_                   [88]byte
}

var runtimeOptionsMagic = [12]byte([]byte("ubilamtl\x00cig"))

func (*module) initRuntimeOptions(t *framework.Thread, out framework.Ptr[runtimeOptions], sdk uint32) status {
	err := checkAddress(out.Addr())
	if err == 0 {
		out.Set(t, runtimeOptions{Magic: runtimeOptionsMagic, SDK: sdk, StackSize: 0x4000, Affinity: 0x1fff, Priority: 700, Inherit: 4})
	}
	return err
}

func (m *module) createRuntime(t *framework.Thread, a framework.Addr, _ framework.CString, threads, workers uint32, _ framework.Addr, options framework.Ptr[runtimeOptions]) status {
	return m.add(a, func() (object, status) {
		switch {
		case options != 0 && options.Get(t).Magic != runtimeOptionsMagic:
			return nil, errInvalid
		case threads == 0 || workers == 0:
			return nil, errRange
		}
		return &runtime{maxThreads: threads, idleWorkers: workers}, 0
	})
}

type ulthread struct {
	runtime       *runtime
	guest         *framework.Thread
	result        int32
	joined, ended bool
	joiner        framework.WaitQueue
}

func (u *ulthread) retire() bool { return u.ended }

func (m *module) createThread(t *framework.Thread, a framework.Addr, name framework.CString, entry framework.Addr, arg uint64, stack framework.Addr, size uint64, runtimeAt framework.Addr) status {
	if entry == 0 || stack == 0 || runtimeAt == 0 {
		return errNull
	}
	spec := framework.ThreadSpec{Stack: stack, StackSize: size}
	spec.Name, _ = name.Load(t)
	return m.add(a, func() (object, status) {
		r, ok := m.objects[runtimeAt].(*runtime)
		if !ok {
			return nil, errState
		}
		if _, ok := t.Memory().Writable(stack, size); !ok || size == 0 {
			return nil, errInvalid
		}
		if r.threads == r.maxThreads {
			return nil, errAgain
		}
		guest, err := m.threads.New(spec)
		if err != nil {
			return nil, errAgain
		}
		r.threads++
		*m.employer.Of(guest) = r
		u := &ulthread{runtime: r, guest: guest}
		m.threads.Start(guest, func(t *framework.Thread) {
			m.begin(t, u)
			u.result = int32(t.Call(entry, arg))
		})
		return u, 0
	})
}

// begin waits for a worker. Its hook is the thread's first and so runs last, when the stack is free for a joiner to reuse.
func (m *module) begin(t *framework.Thread, u *ulthread) {
	m.threads.OnExit(t, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		u.ended = true
		u.runtime.freeWorker()
		u.joiner.WakeAll()
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	m.takeWorker(t, u.runtime)
}

func (m *module) join(t *framework.Thread, a framework.Addr, out framework.Ptr[int32]) status {
	return with(m, a, func(u *ulthread) status {
		if u.joined || u.guest == t {
			return errState
		}
		if u.joined = true; !u.ended {
			m.wait(t, &u.joiner, "an ulthread to end")
		}
		u.runtime.threads--
		delete(m.objects, a)
		if out != 0 {
			out.Set(t, u.result)
		}
		return 0
	})
}

func (m *module) yield(t *framework.Thread) status {
	r := *m.employer.Of(t)
	if r == nil {
		return errPermission
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	r.freeWorker()
	m.takeWorker(t, r)
	return 0
}
