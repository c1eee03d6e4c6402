// What obSCEne recorded on a console, then ulthreads that share one worker.
#include "check.h"
#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"
#define CALL(name, ...) ({ extern u64 name(); name(__VA_ARGS__); })
#define OK(...) RETURNS(CALL(__VA_ARGS__), 0)
#define GIVES(code, ...) RETURNS(CALL(__VA_ARGS__), code)
#define NIL ((void *)0)

enum { INVALID = 0x80810004, PERMISSION, STATE, BUSY, AGAIN, SDK = 0x12400000, THREADS = 4, STACK = 0x8000, ITEMS = 200 };
typedef u64 object[32];
static object runtime, pool, mutex, condition, semaphore, data_pool, queue, threads[THREADS + 1];
static _Alignas(16) char stacks[THREADS + 1][STACK], work[0x4000];

static int start(int i, int (*entry)(u64)) {
    return CALL(_sceUltUlthreadCreate, threads[i], "test", entry, (u64)i, stacks[i], (u64)STACK, runtime, NIL, SDK);
}

static int join(int i) {
    int status[2] = {-1, -1};
    OK(sceUltUlthreadJoin, threads[i], status);
    CHECK(status[1], -1);
    return status[0];
}

static int on_its_stack(u64 i) { return (u64)__builtin_frame_address(0) - (u64)stacks[i] < STACK ? 0x1234 : 0; }

static void recorded(void) {
    static const u64 defaults[8] = {0x6c746d616c696275, 0x1240000067696300, 0x4000, 0x1fff, 0x4000002bc};
    u64 options[16] = {0};
    CHECK(CALL(sceUltUlthreadRuntimeGetWorkAreaSize, 16, 3), 0x1258);
    CHECK(CALL(sceUltWaitingQueueResourcePoolGetWorkAreaSize, 16, 0), 0x440);
    CHECK(CALL(sceUltWaitingQueueResourcePoolGetWorkAreaSize, 16, 16), 0x640);
    GIVES(INVALID, _sceUltUlthreadRuntimeCreate, runtime, "test", 16, 3, work, options, SDK);
    OK(_sceUltUlthreadRuntimeOptParamInitialize, options, SDK);
    for (int i = 0; i < 8; i++) CHECK(options[i], defaults[i]);
    OK(_sceUltUlthreadRuntimeCreate, runtime, "test", THREADS, 1, work, options, SDK);
    OK(_sceUltWaitingQueueResourcePoolCreate, pool, "test", 16, 16, work, NIL, SDK);
    RETURNS(start(0, on_its_stack), 0);
    CHECK(join(0), 0x1234);
    OK(_sceUltMutexCreate, mutex, "test", pool, NIL, SDK);
    OK(sceUltMutexLock, mutex);
    GIVES(STATE, sceUltMutexLock, mutex);
    GIVES(STATE, sceUltMutexTryLock, mutex);
    OK(sceUltMutexUnlock, mutex);
    GIVES(PERMISSION, sceUltMutexUnlock, mutex);
}

// With one worker, nothing else runs until this ulthread yields, even while it sleeps.
static volatile int unguarded, arrived, gate_open;
static int cooperates(u64 i) {
    OK(sceUltMutexLock, mutex);
    arrived++;
    OK(sceUltSemaphoreRelease, semaphore, 1);
    while (!gate_open) OK(sceUltConditionVariableWait, condition);
    OK(sceUltMutexUnlock, mutex);
    for (int round = 0; round < 10; round++) {
        int before = unguarded;
        sceKernelUsleep(100);
        unguarded = before + 1;
        OK(sceUltUlthreadYield);
    }
    return i;
}

static void cooperation(void) {
    OK(_sceUltConditionVariableCreate, condition, "test", mutex, NIL, SDK);
    OK(_sceUltSemaphoreCreate, semaphore, "test", 0, pool, NIL, SDK);
    for (int i = 0; i < THREADS; i++) RETURNS(start(i, cooperates), 0);
    RETURNS(start(THREADS, cooperates), AGAIN);
    OK(sceUltSemaphoreAcquire, semaphore, THREADS);
    GIVES(AGAIN, sceUltSemaphoreTryAcquire, semaphore, 1);
    OK(sceUltMutexLock, mutex);
    CHECK(arrived, THREADS);
    GIVES(BUSY, sceUltConditionVariableDestroy, condition);
    GIVES(BUSY, sceUltUlthreadRuntimeDestroy, runtime);
    gate_open = 1;
    OK(sceUltConditionVariableSignal, condition);
    OK(sceUltConditionVariableSignalAll, condition);
    OK(sceUltMutexUnlock, mutex);
    for (int i = 0; i < THREADS; i++) CHECK(join(i), i);
    CHECK(unguarded, 10 * THREADS);
    OK(sceUltConditionVariableDestroy, condition);
    OK(sceUltSemaphoreDestroy, semaphore);
}

static int produces(u64 unused) {
    for (u64 i = 0; i < ITEMS; i++) OK(sceUltQueuePush, queue, &i);
    return 0;
}

static int consumes(u64 unused) {
    for (u64 i = 0, item; i < ITEMS; i++) {
        OK(sceUltQueuePop, queue, &item);
        CHECK(item, i);
    }
    return 0;
}

static void queues(void) {
    u64 item = 7;
    CHECK(CALL(sceUltQueueDataResourcePoolGetWorkAreaSize, 1, 8L, 1) - 8 < sizeof work, 1);
    OK(_sceUltQueueDataResourcePoolCreate, data_pool, "test", 1, 8L, 1, pool, work, NIL, SDK);
    OK(_sceUltQueueCreate, queue, "test", 8L, pool, data_pool, NIL, SDK);
    OK(sceUltQueueTryPush, queue, &item);
    GIVES(AGAIN, sceUltQueueTryPush, queue, &item);
    OK(sceUltQueueTryPop, queue, &item);
    GIVES(AGAIN, sceUltQueueTryPop, queue, &item);
    RETURNS(start(0, consumes) | start(1, produces), 0);
    join(0), join(1);
    GIVES(BUSY, sceUltQueueDataResourcePoolDestroy, data_pool);
    OK(sceUltQueueDestroy, queue);
    OK(sceUltQueueDataResourcePoolDestroy, data_pool);
}

int main(void) {
    _Alignas(8) u32 options[32];
    OK(sceUltInitialize);
    recorded();
    cooperation();
    queues();
    OK(sceUltMutexDestroy, mutex);
    GIVES(STATE, sceUltMutexLock, mutex);

    OK(_sceUltMutexOptParamInitialize, options, SDK);
    options[2] = 1;
    OK(_sceUltMutexCreate, mutex, "recursive", pool, options, SDK);
    for (int i = 0; i < 2; i++) OK(sceUltMutexLock, mutex);
    OK(sceUltWaitingQueueResourcePoolDestroy, pool);
    OK(sceUltUlthreadRuntimeDestroy, runtime);
    OK(sceUltFinalize);
    GIVES(STATE, sceUltMutexUnlock, mutex);
    return verdict();
}
