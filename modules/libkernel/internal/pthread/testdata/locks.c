// Every kind of lock under eight threads, and their limits and errors.
#include "both.h"

enum { THREADS = 8, ROUNDS = 4000 };

static void together(void *(*entry)(void *), void *arg) {
    void *threads[THREADS];
    for (int i = 0; i < THREADS; i++) threads[i] = spawn(entry, arg);
    for (int i = 0; i < THREADS; i++) CHECK(join(threads[i]), 0);
}

// A slow increment, which loses counts unless the caller is alone.
static volatile u64 total;
static void add(int round) {
    u64 before = total;
    if (round % 512 == 0) sceKernelUsleep(1);
    total = before + 1;
}

static void contend(void *(*entry)(void *), void *lock) {
    total = 0;
    together(entry, lock);
    CHECK(total, THREADS * ROUNDS);
}

// Each returns the union of its calls' results.
#define ADDER(name, ...) static void *name(void *lock) { \
    u64 errors = 0; \
    for (int i = 0; i < ROUNDS; i++) { __VA_ARGS__; } \
    return (void *)errors; \
}
#define LOCK(m) (errors |= P(mutex_lock, MutexLock, m))
#define UNLOCK(m) (errors |= P(mutex_unlock, MutexUnlock, m))
ADDER(with_mutex, LOCK(lock), add(i), UNLOCK(lock))
ADDER(with_nesting, LOCK(lock), LOCK(lock), UNLOCK(lock), add(i), UNLOCK(lock))
ADDER(with_spinlock, errors |= CALL(pthread_spin_lock, lock), add(i), errors |= CALL(pthread_spin_unlock, lock))
ADDER(with_semaphore, errors |= SEM(wait, Wait, lock), add(i), errors |= SEM(post, Post, lock))
ADDER(with_kernel_semaphore, errors |= CALL(sceKernelWaitSema, lock, 1, NIL), add(i), errors |= CALL(sceKernelSignalSema, lock, 1))
ADDER(with_event_flag, errors |= CALL(sceKernelWaitEventFlag, lock, 1L, 0x21, NIL, NIL), add(i), errors |= CALL(sceKernelSetEventFlag, lock, 1L))
ADDER(with_rwlock,
    errors |= P(rwlock_wrlock, RwlockWrlock, lock); add(i); errors |= P(rwlock_unlock, RwlockUnlock, lock);
    errors |= P(rwlock_rdlock, RwlockRdlock, lock);
    u64 seen = total;
    errors |= P(rwlock_rdlock, RwlockRdlock, lock); // must not queue behind a writer
    errors |= P(rwlock_unlock, RwlockUnlock, lock) | (seen != total);
    errors |= P(rwlock_unlock, RwlockUnlock, lock))
ADDER(with_address,
    while (__atomic_exchange_n((u32 *)lock, 1, __ATOMIC_SEQ_CST))
        errors |= CALL(PICK(sceKernelSyncOnAddressWait, sceKernelSyncOnAddressWait32), lock, 1, NIL);
    add(i);
    __atomic_store_n((u32 *)lock, 0, __ATOMIC_SEQ_CST);
    errors |= CALL(sceKernelSyncOnAddressWake, lock, 1))
ADDER(with_own_mutex, void *m; errors |= P(mutex_init, MutexInit, &m, NIL, NIL); LOCK(&m); UNLOCK(&m);
    errors |= P(mutex_destroy, MutexDestroy, &m); COUNT(total))

static void *meets_held_mutex(void *m) {
    GIVES(P(mutex_trylock, MutexTrylock, m), EBUSY);
    GIVES(P(mutex_unlock, MutexUnlock, m), EPERM);
    GIVES(P(mutex_timedlock, MutexTimedlock, m, SOON), ETIMEDOUT);
    return 0;
}

static void mutexes(void) {
    void *plain = 0, *adaptive = (void *)1, *recursive, *spinlock, *attr;
    int value;
    contend(with_mutex, &plain);
    contend(with_mutex, &adaptive);
    contend(with_own_mutex, NIL);
    OK(P(mutex_lock, MutexLock, &plain));
    GIVES(P(mutex_lock, MutexLock, &plain), EDEADLK);
    join(spawn(meets_held_mutex, &plain));
    OK(P(mutex_unlock, MutexUnlock, &plain));
    OK(P(mutex_destroy, MutexDestroy, &plain));
    GIVES(P(mutex_lock, MutexLock, &plain), EINVAL);
    GIVES(P(mutex_destroy, MutexDestroy, &plain), EINVAL);

    OK(P(mutexattr_init, MutexattrInit, &attr));
    OK(P(mutexattr_settype, MutexattrSettype, &attr, 2));
    OK(P(mutexattr_gettype, MutexattrGettype, &attr, &value));
    CHECK(value, 2);
    OK(P(mutexattr_setprotocol, MutexattrSetprotocol, &attr, 1));
    OK(P(mutexattr_getprotocol, MutexattrGetprotocol, &attr, &value));
    CHECK(value, 1);
    GIVES(P(mutexattr_setpshared, MutexattrSetpshared, &attr, 1), EINVAL);
    OK(P(mutex_init, MutexInit, &recursive, &attr, NIL));
    OK(P(mutexattr_destroy, MutexattrDestroy, &attr));
    contend(with_nesting, &recursive);

    OK(CALL(pthread_spin_init, &spinlock, 0));
    contend(with_spinlock, &spinlock);
    OK(CALL(pthread_spin_trylock, &spinlock));
    RETURNS(CALL(pthread_spin_destroy, &spinlock), EBUSY);
}

static void *guard, *changed;
static int turn;
static volatile int next_place;

static void *takes_turns(void *unused) {
    u64 errors = 0;
    int place = COUNT(next_place) - 1;
    LOCK(&guard);
    for (int i = 0; i < 200; i++, turn++) {
        while (turn % THREADS != place) errors |= P(cond_wait, CondWait, &changed, &guard);
        errors |= P(cond_broadcast, CondBroadcast, &changed);
    }
    UNLOCK(&guard);
    return (void *)errors;
}

static volatile int waiting;
static void *waits_once(void *unused) {
    u64 errors = 0;
    LOCK(&guard);
    waiting++;
    errors |= P(cond_wait, CondWait, &changed, &guard);
    UNLOCK(&guard);
    return (void *)errors;
}

static void conditions(void) {
    void *attr, *monotonic;
    int value;
    together(takes_turns, NIL);
    CHECK(turn, THREADS * 200);

    void *first = spawn(waits_once, NIL);
    wait_for(&waiting, 1);
    void *second = spawn(waits_once, NIL);
    wait_for(&waiting, 2);
    OK(P(mutex_lock, MutexLock, &guard));
    OK(P(cond_signalto_np, CondSignalto, &changed, second));
    OK(P(mutex_unlock, MutexUnlock, &guard));
    CHECK(join(second), 0);
    GIVES(P(cond_destroy, CondDestroy, &changed), EBUSY);
    OK(P(cond_signal, CondSignal, &changed));
    OK(P(cond_destroy, CondDestroy, &changed));
    CHECK(join(first), 0);

    OK(P(condattr_init, CondattrInit, &attr));
    OK(P(condattr_setclock, CondattrSetclock, &attr, 4));
    OK(P(condattr_getclock, CondattrGetclock, &attr, &value));
    CHECK(value, 4);
    OK(P(condattr_setpshared, CondattrSetpshared, &attr, 0));
    OK(P(condattr_getpshared, CondattrGetpshared, &attr, &value));
    CHECK(value, 0);
    OK(P(cond_init, CondInit, &monotonic, &attr, NIL));
    OK(P(condattr_destroy, CondattrDestroy, &attr));
    GIVES(P(cond_wait, CondWait, &monotonic, &guard), EPERM);
    OK(P(mutex_lock, MutexLock, &guard));
    u64 start = CALL64(sceKernelGetProcessTime);
    GIVES(P(cond_timedwait, CondTimedwait, &monotonic, &guard, PICK(soon_on(4), 1000)), ETIMEDOUT);
    RETURNS(CALL(pthread_cond_reltimedwait_np, &monotonic, &guard, 1000), ETIMEDOUT);
    CHECK(CALL64(sceKernelGetProcessTime) - start >= 2000, 1);
    OK(P(mutex_unlock, MutexUnlock, &guard));
}

static void *meets_reader(void *lock) {
    GIVES(P(rwlock_trywrlock, RwlockTrywrlock, lock), EBUSY);
    GIVES(P(rwlock_timedwrlock, RwlockTimedwrlock, lock, SOON), ETIMEDOUT);
    RETURNS(CALL(pthread_rwlock_reltimedwrlock_np, lock, 100), ETIMEDOUT);
    // A writer that gave up holds no reader back.
    OK(P(rwlock_tryrdlock, RwlockTryrdlock, lock));
    OK(P(rwlock_timedrdlock, RwlockTimedrdlock, lock, SOON));
    OK(CALL(pthread_rwlock_reltimedrdlock_np, lock, 100));
    for (int i = 0; i < 3; i++) OK(P(rwlock_unlock, RwlockUnlock, lock));
    return 0;
}

static void rwlocks(void) {
    void *lock = 0, *attr;
    contend(with_rwlock, &lock);
    OK(P(rwlock_destroy, RwlockDestroy, &lock));
    OK(P(rwlockattr_init, RwlockattrInit, &attr));
    OK(P(rwlockattr_settype_np, RwlockattrSettype, &attr, 1));
    OK(P(rwlock_init, RwlockInit, &lock, &attr, NIL));
    OK(P(rwlockattr_destroy, RwlockattrDestroy, &attr));
    OK(P(rwlock_rdlock, RwlockRdlock, &lock));
    join(spawn(meets_reader, &lock));
}

static u64 once[2];
static volatile int inits, serial;
static void init(void) {
    sceKernelUsleep(2000);
    inits++;
}

static void *in_step(void *barrier) {
    u64 errors = P(once, Once, once, init) | (inits != 1);
    for (int i = 1; i <= 100; i++) {
        COUNT(total);
        if (P(barrier_wait, BarrierWait, barrier) == -1) COUNT(serial);
        errors |= total < i * THREADS;
    }
    return (void *)errors;
}

static void barriers(void) {
    void *barrier, *attr;
    OK(P(barrierattr_init, BarrierattrInit, &attr));
    OK(P(barrierattr_setpshared, BarrierattrSetpshared, &attr, 0));
    OK(P(barrier_init, BarrierInit, &barrier, &attr, THREADS, NIL));
    OK(P(barrierattr_destroy, BarrierattrDestroy, &attr));
    total = 0;
    together(in_step, &barrier);
    CHECK(serial, 100);
    OK(P(barrier_destroy, BarrierDestroy, &barrier));
    GIVES(P(barrier_wait, BarrierWait, &barrier), EINVAL);
}

static void semaphores(void) {
    semaphore s;
    void *object;
    int value;
    OK(SEM(init, Init, &s, 0, 1, NIL));
    contend(with_semaphore, &s);
    OK(SEM(getvalue, Getvalue, &s, &value));
    CHECK(value, 1);
    OK(SEM(trywait, Trywait, &s));
    FAILS(SEM(trywait, Trywait, &s), EAGAIN);
    FAILS(SEM(timedwait, Timedwait, &s, SOON), ETIMEDOUT);
    RETURNS(CALL(sem_reltimedwait_np, &s, 100), -1);
    OK(SEM(destroy, Destroy, &s));
    FAILS(SEM(post, Post, &s), EINVAL);
    OK(SEM(init, Init, &s, 0, 0x7fffffff, NIL));
    FAILS(SEM(post, Post, &s), 84); // EOVERFLOW

    OK(CALL(sceKernelCreateSema, &object, "test", 1, 1, 1, NIL));
    contend(with_kernel_semaphore, object);
    OK(CALL(sceKernelCreateEventFlag, &object, "test", 0x21, 1L, NIL));
    contend(with_event_flag, object);

    u64 word = 0;
    contend(with_address, &word);
    OK(CALL(sceKernelSyncOnAddressWait64, &word, 1L << 32, NIL));
    RETURNS(CALL(sceKernelSyncOnAddressWait64, &word, 0L, &(u32){100}), 0x8002003c);
}

int main(void) {
    mutexes();
    conditions();
    rwlocks();
    barriers();
    semaphores();
    return verdict();
}
