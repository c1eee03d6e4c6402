// Creation and ending, attributes, names, scheduling, keys and cancellation.
#include "both.h"

#define ROUND_TRIP(attr, type, value, posix, sce) do { \
    type got = 99; \
    OK(P(attr_set##posix, AttrSet##sce, attr, (type)value)); \
    OK(P(attr_get##posix, AttrGet##sce, attr, &got)); \
    CHECK(got, value); \
} while (0)

static void *self(void) { return (void *)P64(self, Self); }
static _Alignas(16) char own_stack[0x8000];

static void *on_own_stack(void *unused) {
    char *here = __builtin_frame_address(0), *low, *high;
    OK(CALL(sceKernelIsStack, here, &low, &high));
    CHECK(low, own_stack);
    CHECK(high, own_stack + sizeof own_stack);
    int priority = 0, policy = 0;
    OK(P(getschedparam, Getschedparam, self(), &policy, &priority));
    CHECK(policy, 3);
    CHECK(priority, 300);
    return self();
}

static void attributes(void) {
    void *attr;
    char *bottom;
    u64 size;
    int priority = 300;
    OK(P(attr_init, AttrInit, &attr));
    ROUND_TRIP(&attr, int, 0, detachstate, detachstate);
    ROUND_TRIP(&attr, u64, 0x20000, stacksize, stacksize);
    ROUND_TRIP(&attr, u64, 0x8000, guardsize, guardsize);
    ROUND_TRIP(&attr, u64, 0x10000, stackaddr, stackaddr);
    ROUND_TRIP(&attr, int, 0, inheritsched, inheritsched);
    ROUND_TRIP(&attr, int, 3, schedpolicy, schedpolicy);
#ifdef SCE
    ROUND_TRIP(&attr, u64, 0x30, , affinity);
    ROUND_TRIP(&attr, int, 0x10, , solosched);
#endif
    OK(P(attr_setschedparam, AttrSetschedparam, &attr, &priority));
    GIVES(P(attr_setschedparam, AttrSetschedparam, &attr, &(int){768}), ENOTSUP);
    priority = 0;
    OK(P(attr_getschedparam, AttrGetschedparam, &attr, &priority));
    CHECK(priority, 300);
    OK(P(attr_setstack, AttrSetstack, &attr, own_stack, sizeof own_stack));
    void *thread = spawn_with(&attr, on_own_stack, NIL);
    CHECK(join(thread), thread);

    // obSCEne: the main thread has 2 MiB, and the address is that of the lowest byte.
    OK(P(attr_get_np, AttrGet, self(), &attr));
    OK(P(attr_getstack, AttrGetstack, &attr, &bottom, &size));
    CHECK(size, 0x200000);
    CHECK((u64)((char *)&size - bottom) < size, 1);
    OK(CALL(sceKernelIsStack, &checks_passed, &bottom, NIL));
    CHECK(bottom, 0);
    OK(P(attr_destroy, AttrDestroy, &attr));
}

static void identity(void) {
    char name[33] = {[32] = 'x'};
    int priority, policy;
    u64 mask;
    CHECK(P(equal, Equal, self(), self()), 1);
    CHECK(P(equal, Equal, self(), name), 0);
    CHECK(P(getthreadid_np, Getthreadid), *(int *)self());
    OK(P(rename_np, Rename, self(), "a name that is much longer than thirty-one bytes"));
    OK(P(getname_np, Getname, self(), name));
    OK(strcmp(name, "a name that is much longer than"));
    CHECK(name[32], 'x');
    OK(P(set_name_np, SetName, self(), "main"));
    GIVES(P(join, Join, self(), NIL), EDEADLK);
    GIVES(P(join, Join, name, NIL), ESRCH);

    OK(P(setschedparam, Setschedparam, self(), 3, &(int){400}));
    OK(P(getschedparam, Getschedparam, self(), &policy, &priority));
    CHECK(policy * 1000 + priority, 3400);
    GIVES(P(setprio, Setprio, self(), 255), EINVAL);
    OK(P(setprio, Setprio, self(), 256));
    OK(CALL(scePthreadGetprio, self(), &priority));
    CHECK(priority, 256);
    OK(CALL(scePthreadSetaffinity, self(), 0x20L));
    OK(CALL(scePthreadGetaffinity, self(), &mask));
    CHECK(mask, 0x20);
    CHECK(CALL(sceKernelGetCurrentCpu), 5);
    OK(P(yield, Yield));
    OK(CALL(sched_yield));
}

static u32 key;
static char order[16];
static volatile int steps;
static void note(void *letter) { order[steps++] = (char)(u64)letter; }
static void note_exit(void) { note((void *)'T'); }
static void destructor(void *value) {
    CHECK(P64(getspecific, Getspecific, key), 0);
    note(value);
    P(setspecific, Setspecific, key, (u64)value + 1);
}

static void *exits_early(void *unused) {
    char name[32];
    OK(P(getname_np, Getname, self(), name));
    OK(strcmp(name, "early"));
    CHECK(P64(getspecific, Getspecific, key), 0);
    CHECK(*__error(), 0);
    OK(P(setspecific, Setspecific, key, (u64)'1'));
    CALL(pthread_cleanup_push, note, (u64)'a');
    CALL(__pthread_cleanup_push_imp, note, (u64)'b', name);
    CALL(pthread_cleanup_push, note, (u64)'x');
    CALL(__pthread_cleanup_pop_imp, 0);
    CALL(pthread_cleanup_push, note, (u64)'c');
    CALL(pthread_cleanup_pop, 1);
    P(exit, Exit, 42L);
    return 0;
}

static void *count_up(void *counter) { return (void *)(u64)COUNT(*(int *)counter); }

static void ending(void) {
    void *thread;
    OK(P(key_create, KeyCreate, &key, destructor));
    OK(P(setspecific, Setspecific, key, 7L));
    *__error() = 5;
    CALL(_sceKernelSetThreadDtors, note_exit);
    OK(P(create_name_np, Create, &thread, NIL, exits_early, NIL, "early"));
    CHECK(join(thread), 42);
    OK(strcmp(order, "cbaT1234")); // destructors get four rounds
    CALL(_sceKernelSetThreadDtors, NIL);
    CALL(__pthread_cxa_finalize, NIL);
    CHECK(P64(getspecific, Getspecific, key), 7);
    CHECK(*__error(), 5);

    u32 again;
    OK(P(key_delete, KeyDelete, key));
    OK(P(key_create, KeyCreate, &again, NIL));
    CHECK(again, key);
    CHECK(P64(getspecific, Getspecific, again), 0);

    static volatile int ran;
    for (int i = 0; i < 50; i++) OK(P(detach, Detach, spawn(count_up, (void *)&ran)));
    wait_for(&ran, 50);
}

static void *mutex, *cond;
static semaphore never;
static volatile int started, cleaned, may_go_on;

static void unlock(void *unused) {
    OK(P(mutex_unlock, MutexUnlock, &mutex)); // a cancelled wait takes the mutex back first
    COUNT(cleaned);
}

enum { IN_COND, IN_SEMAPHORE, IN_SLEEP, IN_JOIN, SPINNING, DISABLED, WAYS };
static void *bystander;

static void *stands_by(void *unused) {
    wait_for(&may_go_on, WAYS);
    return (void *)9;
}

static void *to_cancel(void *way) {
    int old = -1;
    OK(P(mutex_lock, MutexLock, &mutex));
    CALL(pthread_cleanup_push, unlock, NIL);
    if ((u64)way == DISABLED) OK(P(setcancelstate, Setcancelstate, 1, NIL));
    COUNT(started);
    switch ((u64)way) {
    case IN_COND: P(cond_wait, CondWait, &cond, &mutex); break;
    case IN_SEMAPHORE: SEM(wait, Wait, &never); break;
    case IN_SLEEP: CALL(PICK(sleep, sceKernelSleep), 1000); break;
    case IN_JOIN: join(bystander); break;
    case SPINNING:
        OK(P(setcanceltype, Setcanceltype, 2, NIL));
        for (;;) __asm__ volatile("");
    case DISABLED:
        wait_for(&may_go_on, WAYS);
        OK(P(setcancelstate, Setcancelstate, 0, &old));
        CHECK(old, 1);
        COUNT(started);
        P(testcancel, Testcancel);
    }
    return 0;
}

static void cancellation(void) {
    OK(SEM(init, Init, &never, 0, 0, NIL));
    bystander = spawn(stands_by, NIL);
    for (u64 way = 0; way < WAYS; way++) {
        void *thread = spawn(to_cancel, (void *)way);
        wait_for(&started, way + 1);
        sceKernelUsleep(2000);
        OK(P(cancel, Cancel, thread));
        COUNT(may_go_on);
        CHECK(join(thread), 1); // PTHREAD_CANCELED
        CHECK(cleaned, way + 1);
    }
    CHECK(started, WAYS + 1);
    CHECK(join(bystander), 9);
    GIVES(P(setcanceltype, Setcanceltype, 1, NIL), EINVAL);
}

static void sleeps(void) {
    u64 start = CALL64(sceKernelGetProcessTime);
    OK(CALL(PICK(nanosleep, sceKernelNanosleep), (int64_t[]){0, 1000000}, NIL));
    OK(CALL(_nanosleep, (int64_t[]){0, 1000000}, NIL));
    OK(CALL(PICK(usleep, sceKernelUsleep), 1000));
    CHECK(CALL64(sceKernelGetProcessTime) - start >= 3000, 1);
    FAILS(CALL(PICK(nanosleep, sceKernelNanosleep), (int64_t[]){0, 1000000000}, NIL), EINVAL);
}

int main(void) {
    attributes();
    identity();
    ending();
    cancellation();
    sleeps();
    return verdict();
}
