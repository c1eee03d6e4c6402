// Switching, fibers that move between threads, fibers with no stack of their own, and errors.
#include "check.h"

typedef struct { u64 opaque[16]; } fiber;
typedef void entry(u64, u64);
typedef struct { u64 size; entry *start; u64 arg; void *context; u64 context_size; char name[32]; int64_t margin; char rest[48]; } info;
int _sceFiberInitializeImpl(fiber *, const char *, entry *, u64, void *, u64, void *, u32);
int _sceFiberInitializeWithInternalOptionImpl(fiber *, const char *, entry *, u64, void *, u64, void *, u32, u32);
int sceFiberOptParamInitialize(void *), sceFiberFinalize(fiber *), sceFiberRename(fiber *, const char *), sceFiberGetInfo(fiber *, info *);
int sceFiberRun(fiber *, u64, u64 *), sceFiberSwitch(fiber *, u64, u64 *), sceFiberReturnToThread(u64, u64 *), sceFiberGetSelf(fiber **);
int _sceFiberAttachContextAndRun(fiber *, void *, u64, u64, u64 *), _sceFiberAttachContextAndSwitch(fiber *, void *, u64, u64, u64 *);
int _sceFiberGetThreadFramePointerAddress(void **), sceFiberStartContextSizeCheck(u32), sceFiberStopContextSizeCheck(void);

enum { ALIGNMENT = 0x80590002, RANGE, INVALID, PERMISSION, STATE, SDK = 0x09000000, STACK = 0x8000, JOBS = 16, THREADS = 4, STEPS = 500 };
#define OK(call) RETURNS(call, 0)

static fiber fibers[JOBS];
static _Alignas(16) char stacks[JOBS][STACK];
static void *thread_frame;

static void second(u64 initial, u64 arg) {
    CHECK(initial, 20);
    CHECK(__builtin_ia32_stmxcsr() & 0xffc0, 0x9fc0);
    CHECK((u64)__builtin_frame_address(0) - (u64)stacks[1] < STACK, 1);
    CHECK((u64)__builtin_frame_address(0) % 16, 0);
    for (;;) OK(sceFiberSwitch(&fibers[0], arg + 1, &arg));
}

static void first(u64 initial, u64 arg) {
    fiber *self;
    void *frame;
    OK(sceFiberGetSelf(&self));
    CHECK(self, &fibers[0]);
    OK(_sceFiberGetThreadFramePointerAddress(&frame));
    CHECK(frame, thread_frame);
    RETURNS(sceFiberRun(&fibers[1], 0, 0), PERMISSION);
    RETURNS(sceFiberSwitch(self, 0, 0), STATE);
    RETURNS(sceFiberFinalize(self), STATE);
    __builtin_ia32_ldmxcsr(0x7f80);
    OK(_sceFiberAttachContextAndSwitch(&fibers[1], stacks[1], STACK, arg + initial, &arg));
    for (;;) {
        CHECK(__builtin_ia32_stmxcsr() & 0xffc0, 0x7f80);
        OK(sceFiberReturnToThread(arg, &arg));
        OK(sceFiberSwitch(&fibers[1], arg, &arg));
    }
}

static void stackless(u64 initial, u64 arg) { sceFiberReturnToThread(initial + arg, 0); }

static void switching(void) {
    u64 result, options[16];
    fiber *self;
    info about = {sizeof about};
    thread_frame = __builtin_frame_address(0);
    OK(sceFiberOptParamInitialize(options));
    OK(sceFiberStartContextSizeCheck(0));
    OK(_sceFiberInitializeImpl(&fibers[0], "first", first, 10, 0, 0, options, SDK));
    OK(sceFiberStopContextSizeCheck());
    RETURNS(sceFiberStopContextSizeCheck(), STATE);
    OK(_sceFiberInitializeWithInternalOptionImpl(&fibers[1], "second", second, 20, 0, 0, 0, 0, SDK));
    OK(_sceFiberAttachContextAndRun(&fibers[0], stacks[0], STACK, 100, &result));
    CHECK(result, 111);
    CHECK(__builtin_ia32_stmxcsr() & 0xffc0, 0x9fc0);
    OK(sceFiberRun(&fibers[0], 500, &result));
    CHECK(result, 501);

    OK(sceFiberRename(&fibers[0], "renamed"));
    OK(sceFiberGetInfo(&fibers[0], &about));
    OK(strcmp(about.name, "renamed"));
    CHECK(about.context, stacks[0]);
    CHECK(about.margin > STACK / 2 && about.margin < STACK - 64, 1);
    OK(sceFiberGetInfo(&fibers[1], &about));
    CHECK(about.margin, -1);
    OK(sceFiberFinalize(&fibers[0]));
    RETURNS(sceFiberRun(&fibers[0], 0, 0), STATE);

    OK(_sceFiberInitializeImpl(&fibers[0], "stackless", stackless, 1, 0, 0, 0, SDK));
    for (u64 i = 0; i < 2; i++) {
        OK(sceFiberRun(&fibers[0], i, &result));
        CHECK(result, 1 + i);
    }
    RETURNS(sceFiberGetSelf(&self), PERMISSION);
    RETURNS(sceFiberReturnToThread(0, 0), PERMISSION);
    RETURNS(sceFiberRun(&fibers[2], 0, 0), INVALID);
    RETURNS(_sceFiberInitializeImpl(&fibers[2], "", first, 0, stacks[2], 256, 0, SDK), RANGE);
    RETURNS(_sceFiberInitializeImpl(&fibers[2], "", first, 0, stacks[2] + 8, 512, 0, SDK), ALIGNMENT);
}

static __thread u64 thread_number;
__attribute__((noinline)) static u64 current_thread(void) { return *(volatile u64 *)&thread_number; }
static volatile u64 steps[JOBS];

// Each step of a job is run by the next thread in turn. Its count lives in its own registers or stack.
static void job(u64 index, u64 thread) {
    for (u64 step = 0, wrong = 0;; step++) {
        wrong |= thread != current_thread() || thread != step % THREADS;
        steps[index] = step + 1;
        sceFiberReturnToThread(wrong, &thread);
    }
}

static void *worker(void *number) {
    u64 wrong = 0, result;
    thread_number = (u64)number;
    for (u64 step = thread_number; step < STEPS; step += THREADS) {
        for (int i = 0; i < JOBS; i++) {
            // The previous thread may not have left the fiber yet.
            while (steps[i] != step || sceFiberRun(&fibers[i], thread_number, &result)) sceKernelUsleep(1);
            wrong |= result;
        }
    }
    return (void *)wrong;
}

static void migration(void) {
    void *threads[THREADS], *wrong;
    for (int i = 0; i < JOBS; i++) OK(_sceFiberInitializeImpl(&fibers[i], "job", job, i, stacks[i], STACK, 0, SDK));
    for (u64 i = 0; i < THREADS; i++) OK(scePthreadCreate(&threads[i], 0, worker, (void *)i, "worker"));
    for (int i = 0; i < THREADS; i++) {
        OK(scePthreadJoin(threads[i], &wrong));
        CHECK(wrong, 0);
    }
    for (int i = 0; i < JOBS; i++) CHECK(steps[i], STEPS);
}

static void overflows(u64 initial, u64 arg) {
    volatile char frame[1024];
    for (int i = 0; i < sizeof frame; i++) frame[i] = 0;
    sceFiberReturnToThread(0, 0);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        _sceFiberInitializeImpl(&fibers[0], "greedy", overflows, 0, stacks[1], 512, 0, SDK);
        return sceFiberRun(&fibers[0], 0, 0);
    }
    switching();
    migration();
    return verdict();
}
