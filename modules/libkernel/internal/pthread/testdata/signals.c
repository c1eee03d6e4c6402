// Stopping the world as Unity's collector does, and POSIX signals.
#include "both.h"

enum { SIGINT = 2, SIGUSR1 = 30, CONTEXT_RBX = 0x80 / 8, CONTEXT_RIP = 0xe0 / 8, CONTEXT_RSP = 0xf8 / 8 };
enum { SPINNING, IN_MUTEX, IN_COND, IN_SEMAPHORE, IN_KERNEL_SEMAPHORE, IN_EVENT_FLAG, IN_QUEUE, IN_ADDRESS, WAYS };

static __thread u64 way;
static __thread char *frame;
static void *mutex, *cond, *cond_mutex, *kernel_semaphore, *flag, *queue;
static semaphore plain, stopped, resume;
static volatile int started, finished;
static volatile u32 released;
extern const char spin_start[], spin_end[];

static void on_exception(int signal, u64 *context) {
    CHECK(signal, SIGUSR1);
    // The context lies between the handler and the interrupted code, on the thread's own stack.
    CHECK((u64)__builtin_frame_address(0) < (u64)context && (u64)context < context[CONTEXT_RSP], 1);
    CHECK((u64)frame - context[CONTEXT_RSP] < 4096, 1);
    if (way == SPINNING) {
        CHECK(context[CONTEXT_RBX], 0x1234567890);
        CHECK(context[CONTEXT_RIP] - (u64)spin_start <= (u64)(spin_end - spin_start), 1);
        __asm__ volatile("xorps %%xmm7, %%xmm7" ::: "xmm7");
    }
    *__error() = 99;
    SEM(post, Post, &stopped);
    SEM(wait, Wait, &resume);
    SEM(post, Post, &stopped);
}

// Returns what it kept in a vector register meanwhile.
__attribute__((noinline)) static u64 spin(void) {
    u64 kept = 0x1234567890;
    __asm__ volatile("movq %0, %%xmm7; lock incl %2\n"
                     "spin_start: cmpl $0, %1; je spin_start\n"
                     "spin_end: movq %%xmm7, %0" : "+b"(kept) : "m"(released), "m"(started) : "xmm7", "memory");
    return kept;
}

static void *victim(void *arg) {
    u64 event[4];
    way = (u64)arg, frame = __builtin_frame_address(0);
    if (way != SPINNING) COUNT(started);
    switch (way) {
    case SPINNING: CHECK(spin(), 0x1234567890); break;
    case IN_MUTEX:
        OK(P(mutex_lock, MutexLock, &mutex));
        OK(P(mutex_unlock, MutexUnlock, &mutex));
        break;
    case IN_COND:
        OK(P(mutex_lock, MutexLock, &cond_mutex));
        if (!released) OK(P(cond_wait, CondWait, &cond, &cond_mutex));
        OK(P(mutex_unlock, MutexUnlock, &cond_mutex));
        break;
    case IN_SEMAPHORE: OK(SEM(wait, Wait, &plain)); break;
    case IN_KERNEL_SEMAPHORE: OK(CALL(sceKernelWaitSema, kernel_semaphore, 1, NIL)); break;
    case IN_EVENT_FLAG: OK(CALL(sceKernelWaitEventFlag, flag, 1L, 1, NIL, NIL)); break;
    case IN_QUEUE: OK(CALL(sceKernelWaitEqueue, queue, event, 1, NIL, NIL)); break;
    case IN_ADDRESS: OK(CALL(sceKernelSyncOnAddressWait, &released, 0, NIL)); break;
    }
    CHECK(released, 1);
    CHECK(*__error(), 0);
    COUNT(finished);
    return 0;
}

static void stop(void **threads, int count) {
    for (int i = 0; i < count; i++) OK(CALL(sceKernelRaiseException, threads[i], SIGUSR1));
    for (int i = 0; i < count; i++) SEM(wait, Wait, &stopped);
}

static void restart(int count) {
    for (int i = 0; i < count; i++) SEM(post, Post, &resume);
    for (int i = 0; i < count; i++) SEM(wait, Wait, &stopped);
}

static void stop_the_world(void) {
    void *threads[WAYS];
    SEM(init, Init, &plain, 0, 0, NIL), SEM(init, Init, &stopped, 0, 0, NIL), SEM(init, Init, &resume, 0, 0, NIL);
    OK(CALL(sceKernelCreateSema, &kernel_semaphore, "test", 0, 0, 1, NIL));
    OK(CALL(sceKernelCreateEventFlag, &flag, "test", 0, 0L, NIL));
    OK(CALL(sceKernelCreateEqueue, &queue, "test"));
    OK(CALL(sceKernelAddUserEvent, queue, 1));
    OK(P(mutex_lock, MutexLock, &mutex));
    for (u64 i = 0; i < WAYS; i++) threads[i] = spawn(victim, (void *)i);
    wait_for(&started, WAYS);
    for (int round = 0; round < 20; round++) {
        stop(threads, WAYS);
        restart(WAYS);
    }
    CHECK(finished, 0);

    P(mutex_lock, MutexLock, &cond_mutex);
    released = 1;
    P(cond_signal, CondSignal, &cond), P(mutex_unlock, MutexUnlock, &cond_mutex), P(mutex_unlock, MutexUnlock, &mutex);
    SEM(post, Post, &plain);
    CALL(sceKernelSignalSema, kernel_semaphore, 1), CALL(sceKernelSetEventFlag, flag, 1L);
    CALL(sceKernelTriggerUserEvent, queue, 1, NIL), CALL(sceKernelSyncOnAddressWake, &released, 1);
    for (int i = 0; i < WAYS; i++) join(threads[i]);
}

// A stopped thread that was first in a mutex's queue must not swallow the wake that the second needs.
static void stopped_waiter(void) {
    void *threads[2];
    started = 0;
    OK(P(mutex_lock, MutexLock, &mutex));
    for (int i = 0; i < 2; i++) {
        threads[i] = spawn(victim, (void *)IN_MUTEX);
        wait_for(&started, i + 1);
        sceKernelUsleep(5000);
    }
    stop(threads, 1);
    OK(P(mutex_unlock, MutexUnlock, &mutex));
    join(threads[1]);
    restart(1);
    join(threads[0]);
}

static volatile int caught;
static void on_signal(int signal, int *info, u64 *context) {
    CHECK(info[0], signal);
    CHECK(CALL(_is_signal_return, context[CONTEXT_RIP]), 0);
    caught++;
}

static void posix_signals(void) {
    struct { void *handler; int flags; u32 mask[4]; } action = {on_signal, 0x40 | 0x04}, old; // SA_SIGINFO, SA_RESETHAND
    u32 set[4], was[4];
    void *self = (void *)P64(self, Self);
    OK(CALL(sigfillset, set));
    OK(CALL(sigdelset, set, SIGINT));
    CHECK(set[0], ~2u);
    OK(CALL(sigemptyset, set));
    OK(CALL(sigaddset, set, SIGINT));
    CHECK(CALL(sigismember, set, SIGINT) * 2 + CALL(sigismember, set, 128), 2);
    RETURNS(CALL(sigaddset, set, 129), -1);

    OK(CALL(sigaction, SIGINT, &action, NIL));
    OK(CALL(pthread_sigmask, 1, set, NIL));
    OK(CALL(pthread_kill, self, SIGINT));
    CHECK(caught, 0);
    OK(CALL(PICK(sigprocmask, _sigprocmask), 2, set, was));
    CHECK(was[0], 2);
    CHECK(caught, 1);
    OK(CALL(sigaction, SIGINT, NIL, &old));
    CHECK(old.handler, 0);
    CHECK(CALL64(signal, SIGINT, 1L), 0);
    OK(CALL(raise, SIGINT));
    CHECK(caught, 1);
}

int main(void) {
    OK(CALL(sceKernelInstallExceptionHandler, SIGUSR1, on_exception));
    RETURNS(CALL(sceKernelInstallExceptionHandler, SIGUSR1, on_exception), 0x80020023);
    stop_the_world();
    stopped_waiter();
    OK(CALL(sceKernelRemoveExceptionHandler, SIGUSR1));
    OK(CALL(sceKernelInstallExceptionHandler, SIGUSR1, on_exception));
    posix_signals();
    return verdict();
}
