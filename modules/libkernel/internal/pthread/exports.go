// Package pthread provides threads, their locks and their signals, under the POSIX and the scePthread names.
//
// It follows FreeBSD's libthr, from which the console's derives, wherever no recording says otherwise.
package pthread

// #cgo CFLAGS: -O2 -fno-stack-protector -I${SRCDIR}/../../../../framework
// #include "leaves.h"
import "C"

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

type module struct {
	host    framework.Host
	threads framework.Threads
	current framework.Local[*thread]
	// localOffset is where each thread's localState lies, from its TCB.
	localOffset uint64

	mu       sync.Mutex
	byHandle map[threadHandle]*thread
	// exitRoutine is how the title's libc runs C++ thread_local destructors.
	exitRoutine atomic.Uint64

	keys    keyTable
	actions actionTable
	parked  parkingLot
}

type rows = abi.Rows[*module]

func init() {
	abi.Register(newModule, slices.Concat(threadRows, attributeRows, lockRows, signalRows)...)
}

func newModule(h framework.Host) (*module, error) {
	threads, err := framework.Need[framework.Threads](h)
	if err != nil {
		return nil, err
	}
	m := &module{host: h, threads: threads, byHandle: map[threadHandle]*thread{}}
	if m.localOffset, err = threads.Reserve(uint64(unsafe.Sizeof(localState{}))); err != nil {
		return nil, err
	}
	C.pthread_settings = C.struct_pthread_settings{local_offset: C.uint64_t(m.localOffset)}
	m.keys.generations = (*[abi.MaxKeys]atomic.Uint64)(unsafe.Pointer(&C.pthread_settings.generations))
	return m, nil
}

// Numbers that the leaves use too.
const (
	lastMarker      = C.LAST_MARKER
	semaphoreMagic  = C.SEMAPHORE_MAGIC
	onceDone        = C.ONCE_DONE
	mutexErrorCheck = C.MUTEX_ERROR_CHECK
	mutexRecursive  = C.MUTEX_RECURSIVE
	spareBlocks     = C.SPARE_BLOCKS
	firstKind       = C.KIND_MUTEX
	contested       = C.CONTESTED
	rwWriter        = C.RW_WRITER
	rwWriterWaits   = C.RW_WRITER_WAITS
)

// This does not compile unless both languages give the per-thread state one size.
var _ [unsafe.Sizeof(localState{})]byte = [C.sizeof_struct_thread_local_state]byte{}

var (
	full         = framework.Full
	notScheduled = framework.Partial("it is reported back, but the host schedules all threads alike")
	noProtocol   = framework.Partial("it is reported back, but mutexes do not change priorities")
	noFaults     = framework.Partial("only signals that the title sends are delivered, not faults; the context has no vector registers")
)

var threadRows = []rows{
	abi.Func4("pthread_create", (*module).create, full),
	abi.Func5("pthread_create_name_np scePthreadCreate", (*module).createNamed, full),
	abi.Func2("pthread_join scePthreadJoin", (*module).join, full),
	abi.Func1("pthread_detach scePthreadDetach", (*module).detach, full),
	abi.Plain(framework.Proc1("pthread_exit", (*module).exit, full), "scePthreadExit"),
	abi.Plain(framework.Proc1("_sceKernelSetThreadDtors", (*module).setExitRoutine, full)),
	abi.Plain(framework.Func0("pthread_self", (*module).selfHandle, full), "scePthreadSelf").FastPath(C.pthread_leaf_self),
	abi.Plain(framework.Func2("pthread_equal", (*module).equal, full), "scePthreadEqual"),
	abi.Plain(framework.Func0("pthread_getthreadid_np", (*module).threadID, full), "scePthreadGetthreadid"),
	abi.Func2("pthread_rename_np pthread_set_name_np scePthreadRename scePthreadSetName", (*module).rename, full),
	abi.Func2("pthread_getname_np scePthreadGetname", (*module).name, full),
	abi.Func3("sceKernelIsStack", (*module).stackAround, full),
	// It forgets a module's fork handlers, of which there are none without fork.
	abi.Plain(framework.Proc1("__pthread_cxa_finalize", func(*module, *framework.Thread, framework.Addr) {}, full)),

	abi.Func1("pthread_cancel scePthreadCancel", (*module).cancel, framework.Partial("file and socket calls are not cancellation points")),
	abi.Func2("pthread_setcancelstate scePthreadSetcancelstate", (*module).setCancelState, full),
	abi.Func2("pthread_setcanceltype scePthreadSetcanceltype", (*module).setCancelType, full),
	abi.Plain(framework.Proc0("pthread_testcancel", (*module).testCancel, full), "scePthreadTestcancel"),
	abi.Plain(framework.Proc2("pthread_cleanup_push", (*module).pushCleanup, full), "__pthread_cleanup_push_imp"),
	abi.Plain(framework.Proc1("pthread_cleanup_pop", (*module).popCleanup, full), "__pthread_cleanup_pop_imp"),

	abi.Func2("pthread_key_create scePthreadKeyCreate", (*module).createKey, full),
	abi.Func1("pthread_key_delete scePthreadKeyDelete", (*module).deleteKey, full),
	abi.Func2("pthread_setspecific scePthreadSetspecific", (*module).setSpecific, full).FastPath(C.pthread_leaf_setspecific),
	abi.Plain(framework.Native[*module, func(key) uint64]("pthread_getspecific", C.pthread_leaf_getspecific, full), "scePthreadGetspecific"),
	abi.Func2("pthread_once scePthreadOnce", (*module).once, full).FastPath(C.pthread_leaf_once),

	abi.Func3("pthread_setschedparam scePthreadSetschedparam", (*module).setSchedule, notScheduled),
	abi.Func3("pthread_getschedparam scePthreadGetschedparam", (*module).schedule, full),
	abi.Func2("pthread_setprio scePthreadSetprio", (*module).setPriority, notScheduled),
	abi.Func2("scePthreadGetprio", (*module).priority, full),
	abi.Func2("scePthreadSetaffinity", (*module).setAffinity, notScheduled),
	abi.Func2("scePthreadGetaffinity", (*module).affinity, full),
	abi.Plain(framework.Func0("sceKernelGetCurrentCpu", (*module).currentCPU, framework.Partial("a fixed processor of the thread's affinity, not where it runs"))),
	abi.Plain(framework.Func1("sched_get_priority_min", priorityLimit(minPriority), full)),
	abi.Plain(framework.Func1("sched_get_priority_max", priorityLimit(maxPriority), full)),
	abi.Plain(framework.Func0("sched_yield", (*module).yield, full), "pthread_yield", "scePthreadYield"),

	abi.Func2("nanosleep _nanosleep sceKernelNanosleep", (*module).nanosleep, full),
	abi.Func1("usleep sceKernelUsleep", (*module).usleep, full),
	abi.Plain(framework.Func1("sleep", (*module).sleep, full), "sceKernelSleep"),
}

var attributeRows = []rows{
	abi.Func1("pthread_attr_init scePthreadAttrInit", initAttribute(defaultThreadAttr), full),
	abi.Func1("pthread_attr_destroy scePthreadAttrDestroy", destroyAttribute[threadAttr], full),
	abi.Func2("pthread_attr_get_np scePthreadAttrGet", (*module).describe, full),
	abi.Func2("pthread_attr_getdetachstate scePthreadAttrGetdetachstate", detachState.get, full),
	abi.Func2("pthread_attr_setdetachstate scePthreadAttrSetdetachstate", detachState.set, full),
	abi.Func2("pthread_attr_getstacksize scePthreadAttrGetstacksize", stackSize.get, full),
	abi.Func2("pthread_attr_setstacksize scePthreadAttrSetstacksize", stackSize.set, full),
	abi.Func2("pthread_attr_getstackaddr scePthreadAttrGetstackaddr", stackAddress.get, full),
	abi.Func2("pthread_attr_setstackaddr scePthreadAttrSetstackaddr", stackAddress.set, full),
	abi.Func3("pthread_attr_getstack scePthreadAttrGetstack", (*module).attrStack, full),
	abi.Func3("pthread_attr_setstack scePthreadAttrSetstack", (*module).setAttrStack, full),
	abi.Func2("pthread_attr_getguardsize scePthreadAttrGetguardsize", guardSize.get, full),
	abi.Func2("pthread_attr_setguardsize scePthreadAttrSetguardsize", guardSize.set, framework.Partial("it is reported back, but every guard has one size")),
	abi.Func2("pthread_attr_getinheritsched scePthreadAttrGetinheritsched", inheritance.get, full),
	abi.Func2("pthread_attr_setinheritsched scePthreadAttrSetinheritsched", inheritance.set, full),
	abi.Func2("pthread_attr_getschedpolicy scePthreadAttrGetschedpolicy", schedulePolicy.get, full),
	abi.Func2("pthread_attr_setschedpolicy scePthreadAttrSetschedpolicy", schedulePolicy.set, notScheduled),
	abi.Func2("pthread_attr_getschedparam scePthreadAttrGetschedparam", schedulePriority.get, full),
	abi.Func2("pthread_attr_setschedparam scePthreadAttrSetschedparam", (*module).setAttrPriority, notScheduled),
	abi.Func2("scePthreadAttrGetaffinity", affinityMask.get, full),
	abi.Func2("scePthreadAttrSetaffinity", affinityMask.set, notScheduled),
	abi.Func2("scePthreadAttrGetsolosched", soloSchedule.get, full),
	abi.Func2("scePthreadAttrSetsolosched", soloSchedule.set, notScheduled),

	abi.Func1("pthread_mutexattr_init scePthreadMutexattrInit", initAttribute(mutexAttr{Type: mutexErrorCheck}), full),
	abi.Func1("pthread_mutexattr_destroy scePthreadMutexattrDestroy", destroyAttribute[mutexAttr], full),
	abi.Func2("pthread_mutexattr_gettype scePthreadMutexattrGettype", mutexKind.get, full),
	abi.Func2("pthread_mutexattr_settype scePthreadMutexattrSettype", mutexKind.set, full),
	abi.Func2("pthread_mutexattr_getprotocol scePthreadMutexattrGetprotocol", mutexProtocol.get, full),
	abi.Func2("pthread_mutexattr_setprotocol scePthreadMutexattrSetprotocol", mutexProtocol.set, noProtocol),
	abi.Func2("pthread_mutexattr_setpshared scePthreadMutexattrSetpshared", setShared[mutexAttr], full),

	abi.Func1("pthread_condattr_init scePthreadCondattrInit", initAttribute(condAttr{}), full),
	abi.Func1("pthread_condattr_destroy scePthreadCondattrDestroy", destroyAttribute[condAttr], full),
	abi.Func2("pthread_condattr_getclock scePthreadCondattrGetclock", condClock.get, full),
	abi.Func2("pthread_condattr_setclock scePthreadCondattrSetclock", condClock.set, full),
	abi.Func2("pthread_condattr_getpshared scePthreadCondattrGetpshared", getShared[condAttr], full),
	abi.Func2("pthread_condattr_setpshared scePthreadCondattrSetpshared", setShared[condAttr], full),

	abi.Func1("pthread_rwlockattr_init scePthreadRwlockattrInit", initAttribute(rwlockAttr{}), full),
	abi.Func1("pthread_rwlockattr_destroy scePthreadRwlockattrDestroy", destroyAttribute[rwlockAttr], full),
	abi.Func2("pthread_rwlockattr_settype_np scePthreadRwlockattrSettype", rwlockKind.set, framework.Partial("every rwlock prefers writers")),

	abi.Func1("pthread_barrierattr_init scePthreadBarrierattrInit", initAttribute(barrierAttr{}), full),
	abi.Func1("pthread_barrierattr_destroy scePthreadBarrierattrDestroy", destroyAttribute[barrierAttr], full),
	abi.Func2("pthread_barrierattr_setpshared scePthreadBarrierattrSetpshared", setShared[barrierAttr], full),
}

// The scePthread initialisers take a name as well, which only a debugger would show.
var lockRows = []rows{
	abi.Func2("pthread_mutex_init scePthreadMutexInit", (*module).initMutex, full).FastPath(C.pthread_leaf_mutex_init),
	abi.Func1("pthread_mutex_destroy scePthreadMutexDestroy pthread_spin_destroy", (*module).destroyMutex, full).FastPath(C.pthread_leaf_mutex_destroy),
	abi.Func1("pthread_mutex_lock scePthreadMutexLock pthread_spin_lock", untimed((*module).lockMutex), full).FastPath(C.pthread_leaf_mutex_lock),
	abi.Func1("pthread_mutex_trylock scePthreadMutexTrylock pthread_spin_trylock", (*module).tryMutex, full).FastPath(C.pthread_leaf_mutex_trylock),
	abi.Func1("pthread_mutex_unlock scePthreadMutexUnlock pthread_spin_unlock", (*module).unlockMutex, full).FastPath(C.pthread_leaf_mutex_unlock),
	abi.Func2("pthread_mutex_timedlock", until((*module).lockMutex), full),
	abi.Func2("scePthreadMutexTimedlock", within((*module).lockMutex), full),
	abi.Func2("pthread_spin_init", (*module).initSpinlock, full),

	abi.Func2("pthread_cond_init scePthreadCondInit", (*module).initCond, full),
	abi.Func1("pthread_cond_destroy scePthreadCondDestroy", (*module).destroyCond, full),
	abi.Func1("pthread_cond_signal scePthreadCondSignal", (*module).signalCond, full).FastPath(C.pthread_leaf_cond_wake),
	abi.Func1("pthread_cond_broadcast scePthreadCondBroadcast", (*module).broadcastCond, full).FastPath(C.pthread_leaf_cond_wake),
	abi.Func2("pthread_cond_signalto_np scePthreadCondSignalto", (*module).signalCondTo, full),
	abi.Func2("pthread_cond_wait scePthreadCondWait", (*module).waitCond, full),
	abi.Func3("pthread_cond_timedwait", (*module).waitCondUntil, full),
	abi.Func3("pthread_cond_reltimedwait_np scePthreadCondTimedwait", (*module).waitCondWithin, full),

	abi.Func1("pthread_rwlock_init scePthreadRwlockInit", (*module).initRWLock, full),
	abi.Func1("pthread_rwlock_destroy scePthreadRwlockDestroy", (*module).destroyRWLock, full),
	abi.Func1("pthread_rwlock_rdlock scePthreadRwlockRdlock", untimed(reading.lock), full).FastPath(C.pthread_leaf_read_lock),
	abi.Func1("pthread_rwlock_wrlock scePthreadRwlockWrlock", untimed(writing.lock), full).FastPath(C.pthread_leaf_write_lock),
	abi.Func1("pthread_rwlock_tryrdlock scePthreadRwlockTryrdlock", reading.tryLock, full),
	abi.Func1("pthread_rwlock_trywrlock scePthreadRwlockTrywrlock", writing.tryLock, full),
	abi.Func2("pthread_rwlock_timedrdlock", until(reading.lock), full),
	abi.Func2("pthread_rwlock_timedwrlock", until(writing.lock), full),
	abi.Func2("pthread_rwlock_reltimedrdlock_np scePthreadRwlockTimedrdlock", within(reading.lock), full),
	abi.Func2("pthread_rwlock_reltimedwrlock_np scePthreadRwlockTimedwrlock", within(writing.lock), full),
	abi.Func1("pthread_rwlock_unlock scePthreadRwlockUnlock", (*module).unlockRWLock, full).FastPath(C.pthread_leaf_rwlock_unlock),

	abi.Func3("pthread_barrier_init scePthreadBarrierInit", (*module).initBarrier, full),
	abi.Func1("pthread_barrier_destroy scePthreadBarrierDestroy", (*module).destroyBarrier, full),
	abi.Func1("pthread_barrier_wait scePthreadBarrierWait", (*module).waitBarrier, full),

	abi.Func3("sem_init scePthreadSemInit", (*module).initSemaphore, full),
	abi.Func1("sem_destroy scePthreadSemDestroy", (*module).destroySemaphore, full),
	abi.Func2("sem_getvalue scePthreadSemGetvalue", (*module).semaphoreValue, full),
	abi.Func1("sem_post scePthreadSemPost", (*module).postSemaphore, full).FastPath(C.pthread_leaf_sem_post),
	abi.Func1("sem_wait scePthreadSemWait", untimed((*module).waitSemaphore), full).FastPath(C.pthread_leaf_sem_wait),
	abi.Func1("sem_trywait scePthreadSemTrywait", (*module).trySemaphore, full).FastPath(C.pthread_leaf_sem_wait),
	abi.Func2("sem_timedwait", until((*module).waitSemaphore), full),
	abi.Func2("sem_reltimedwait_np scePthreadSemTimedwait", within((*module).waitSemaphore), full),

	// KytyPS5 and prosper both compare 32 bits in the form without a width.
	abi.Func3("sceKernelSyncOnAddressWait sceKernelSyncOnAddressWait32", waitOnAddress[uint32], full),
	abi.Func3("sceKernelSyncOnAddressWait64", waitOnAddress[uint64], full),
	abi.Func2("sceKernelSyncOnAddressWake", (*module).wakeAddress, full),
}

var signalRows = []rows{
	abi.Func1("sigemptyset", fillSignals(signalSet{}), full),
	abi.Func1("sigfillset", fillSignals(allSignals), full),
	abi.Func2("sigaddset", changeSignals(signalSet.union), full),
	abi.Func2("sigdelset", changeSignals(signalSet.without), full),
	abi.Plain(framework.Func2("sigismember", (*module).isMember, full)),
	abi.Func3("pthread_sigmask sigprocmask _sigprocmask", (*module).changeMask, full),
	abi.Func3("sigaction", (*module).sigaction, noFaults),
	abi.Plain(framework.Func2("signal", (*module).signal, noFaults)),
	abi.Func2("pthread_kill", (*module).kill, full),
	abi.Func1("raise", (*module).raise, full),
	abi.Func2("sceKernelInstallExceptionHandler", (*module).installExceptionHandler, noFaults),
	abi.Func1("sceKernelRemoveExceptionHandler", (*module).removeExceptionHandler, full),
	abi.Func2("sceKernelRaiseException", (*module).raiseException, full),
	// Unwinders ask whether an address is the signal trampoline. Handlers return through the gate, so none is.
	abi.Plain(framework.Func1("_is_signal_return", func(*module, *framework.Thread, framework.Addr) bool { return false }, full)),
}
