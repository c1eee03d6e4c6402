// Package ult provides libSceUlt: user-level threads, and locks that both they and ordinary threads use.
//
// Each ulthread is a guest thread of its own, on the stack that the title gave it. It runs only while it holds one of
// its runtime's workers, which it gives up when it yields or waits in this library, so no more run at once than on a console.
package ult

import (
	"sync"
	"time"

	"github.com/caliban-hle/caliban/framework"
)

// Signatures are those that prosper took from a title's calls and KytyPS5 has too. Every creator also takes
// a name, options and an SDK version.
func init() {
	framework.Register("libSceUlt", newModule,
		framework.Func0("sceUltInitialize", func(*module, *framework.Thread) status { return 0 }, framework.Full),
		framework.Func0("sceUltFinalize", (*module).finalize, framework.Full),

		framework.Func2("sceUltUlthreadRuntimeGetWorkAreaSize", (*module).runtimeSize, estimated),
		framework.Func2("_sceUltUlthreadRuntimeOptParamInitialize", (*module).initRuntimeOptions, framework.Full),
		framework.Func6("_sceUltUlthreadRuntimeCreate", (*module).createRuntime, framework.Partial("the workers' priority and affinity are ignored")),
		framework.Func1("sceUltUlthreadRuntimeDestroy", destroy[*runtime], framework.Full),
		framework.Func7("_sceUltUlthreadCreate", (*module).createThread, framework.Partial("thread-locals belong to the ulthread, not its worker; options are ignored")),
		framework.Func2("sceUltUlthreadJoin", (*module).join, framework.Full),
		framework.Func0("sceUltUlthreadYield", (*module).yield, framework.Full),

		framework.Func2("sceUltWaitingQueueResourcePoolGetWorkAreaSize", (*module).waitPoolSize, estimated),
		framework.Func1("_sceUltWaitingQueueResourcePoolCreate", (*module).createWaitPool, framework.Partial("its limits are not enforced")),
		framework.Func1("sceUltWaitingQueueResourcePoolDestroy", destroy[*waitPool], framework.Full),

		framework.Func1("_sceUltMutexOptParamInitialize", (*module).initMutexOptions, framework.Full),
		framework.Func4("_sceUltMutexCreate", (*module).createMutex, framework.Partial("any attribute is taken to mean recursive")),
		framework.Func1("sceUltMutexLock", on((*module).lock), framework.Full),
		framework.Func1("sceUltMutexTryLock", on((*module).tryLock), framework.Full),
		framework.Func1("sceUltMutexUnlock", on((*module).unlock), framework.Full),
		framework.Func1("sceUltMutexDestroy", destroy[*mutex], framework.Full),

		framework.Func3("_sceUltConditionVariableCreate", (*module).createCondition, framework.Full),
		framework.Func1("sceUltConditionVariableWait", on((*module).await), framework.Full),
		framework.Func1("sceUltConditionVariableSignal", on((*module).signal), framework.Full),
		framework.Func1("sceUltConditionVariableSignalAll", on((*module).signalAll), framework.Full),
		framework.Func1("sceUltConditionVariableDestroy", destroy[*condition], framework.Full),

		framework.Func3("_sceUltSemaphoreCreate", (*module).createSemaphore, framework.Full),
		framework.Func2("sceUltSemaphoreAcquire", onWith((*module).acquire), framework.Full),
		framework.Func2("sceUltSemaphoreTryAcquire", onWith((*module).tryAcquire), framework.Full),
		framework.Func2("sceUltSemaphoreRelease", onWith((*module).release), framework.Full),
		framework.Func1("sceUltSemaphoreDestroy", destroy[*semaphore], framework.Full),

		framework.Func3("sceUltQueueDataResourcePoolGetWorkAreaSize", (*module).dataPoolSize, estimated),
		framework.Func4("_sceUltQueueDataResourcePoolCreate", (*module).createDataPool, framework.Full),
		framework.Func1("sceUltQueueDataResourcePoolDestroy", destroy[*dataPool], framework.Full),
		framework.Func5("_sceUltQueueCreate", (*module).createQueue, framework.Full),
		framework.Func2("sceUltQueuePush", onWith((*module).push), framework.Full),
		framework.Func2("sceUltQueueTryPush", onWith((*module).tryPush), framework.Full),
		framework.Func2("sceUltQueuePop", onWith((*module).pop), framework.Full),
		framework.Func2("sceUltQueueTryPop", onWith((*module).tryPop), framework.Full),
		framework.Func1("sceUltQueueDestroy", destroy[*queue], framework.Full),
	)
}

var estimated = framework.Partial("the size is an estimate, and the work area is never used")

type status uint32

// A console gave errInvalid, errPermission and errState. The rest are KytyPS5's.
const (
	errNull status = 0x80810001 + iota
	errAlignment
	errRange
	errInvalid
	errPermission
	errState
	errBusy
	errAgain
)

// object is what the library keeps for one of the title's opaque structures.
type object interface {
	// retire reports whether the object can be destroyed now, and if so lets go of what it holds.
	retire() bool
}

type module struct {
	threads framework.Threads
	// employer is the runtime of an ulthread, and nil for an ordinary thread.
	employer framework.Local[*runtime]

	mu      sync.Mutex // guards every object
	objects map[framework.Addr]object
}

func newModule(h framework.Host) (*module, error) {
	threads, err := framework.Need[framework.Threads](h)
	return &module{threads: threads, objects: map[framework.Addr]object{}}, err
}

func (m *module) finalize(*framework.Thread) status {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.objects)
	return 0
}

func checkAddress(a framework.Addr) status {
	switch {
	case a == 0:
		return errNull
	case a%8 != 0:
		return errAlignment
	}
	return 0
}

// add records the object that build makes, under the lock. It replaces whatever the title abandoned at that address.
func (m *module) add(a framework.Addr, build func() (object, status)) status {
	if err := checkAddress(a); err != 0 {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	o, err := build()
	if err == 0 {
		m.objects[a] = o
	}
	return err
}

func with[T object](m *module, a framework.Addr, f func(T) status) status {
	if err := checkAddress(a); err != 0 {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	o, ok := m.objects[a].(T)
	if !ok {
		return errState
	}
	return f(o)
}

// on makes a handler from an operation, which runs under the lock.
func on[T object](f func(*module, *framework.Thread, T) status) func(*module, *framework.Thread, framework.Addr) status {
	return func(m *module, t *framework.Thread, a framework.Addr) status {
		return with(m, a, func(o T) status { return f(m, t, o) })
	}
}

// onWith is on for an operation with an argument.
func onWith[T object, A any](f func(*module, *framework.Thread, T, A) status) func(*module, *framework.Thread, framework.Addr, A) status {
	return func(m *module, t *framework.Thread, a framework.Addr, arg A) status {
		return with(m, a, func(o T) status { return f(m, t, o, arg) })
	}
}

func destroy[T object](m *module, _ *framework.Thread, a framework.Addr) status {
	return with(m, a, func(o T) status {
		if !o.retire() {
			return errBusy
		}
		delete(m.objects, a)
		return 0
	})
}

// wait parks the caller until it is woken. An ulthread lends its worker out meanwhile.
func (m *module) wait(t *framework.Thread, q *framework.WaitQueue, what string) {
	r := *m.employer.Of(t)
	if r != nil {
		r.freeWorker()
	}
	q.Wait(t, &m.mu, what, time.Time{})
	if r != nil {
		m.takeWorker(t, r)
	}
}

// retry repeats an attempt for as long as it fails with errAgain.
func (m *module) retry(t *framework.Thread, q *framework.WaitQueue, what string, attempt func() status) status {
	for {
		if err := attempt(); err != errAgain {
			return err
		}
		m.wait(t, q, what)
	}
}
