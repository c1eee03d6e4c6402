// 200 threads pass fibers around, sort through a callback, allocate, lock and wait, while the main thread interrupts them.
#include "check.h"

typedef struct { u64 opaque[16]; } fiber;
int _sceFiberInitializeImpl(fiber *, const char *, void (*)(u64, u64), u64, void *, u64, void *, u32);
int sceFiberRun(fiber *, u64, u64 *), sceFiberReturnToThread(u64, u64 *);
int sceKernelInstallExceptionHandler(int, void (*)(int, void *)), sceKernelRaiseException(void *, int);
int pthread_mutex_lock(void **), pthread_mutex_unlock(void **), pthread_cond_wait(void **, void **), pthread_cond_signal(void **);
int pthread_once(void *, void (*)(void)), sem_init(void *, int, u32), sem_wait(void *), sem_post(void *), atoi(const char *);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));

enum { THREADS = 200, FIBERS = 32, STACK = 0x10000, SIGUSR1 = 30, SDK = 0x09000000, SPINS = 20000, ITEMS = 24 };

static fiber fibers[FIBERS], *idle[FIBERS];
static _Alignas(16) char stacks[FIBERS][STACK];
static void *mutex, *available;
static u64 leave[8];
static int rounds, idle_count, steps, working = THREADS, interrupts;
static __thread u64 own;

// The sum stays in a vector register for long enough that signals find it there.
static double spin(double sum) {
    for (int i = 0; i < SPINS; i++) __asm__ volatile("addsd %1, %0" : "+x"(sum) : "x"(1.0));
    return sum;
}

// snprintf takes each comparison back into Go.
static int compare(const void *a, const void *b) {
    char left[16], right[16];
    snprintf(left, sizeof left, "%04d", *(const int *)a);
    snprintf(right, sizeof right, "%04d", *(const int *)b);
    return strcmp(left, right);
}

static void sort(void) {
    int *items = malloc(ITEMS * sizeof *items);
    for (int i = 0; i < ITEMS; i++) items[i] = i * 7 % ITEMS;
    qsort(items, ITEMS, sizeof *items, compare);
    for (int i = 0; i < ITEMS; i++) CHECK(items[i], i);
    free(items);
}

static void in_fiber(u64 rounding, u64 arg) {
    u32 control = 0x9fc0 | rounding << 13;
    __builtin_ia32_ldmxcsr(control);
    for (;;) {
        sort();
        CHECK(__builtin_ia32_stmxcsr() & 0xffc0, control);
        RETURNS(sceFiberReturnToThread(spin(arg), &arg), 0);
    }
}

static void on_interrupt(int signal, void *context) {
    char text[16];
    CHECK(snprintf(text, sizeof text, "%.1f", spin(0.5)), 7);
    __atomic_fetch_add(&interrupts, 1, __ATOMIC_RELAXED);
}

static void initialize(void) { sort(); }

static void *work(void *number) {
    own = (u64)number;
    for (int round = 0; round < rounds; round++) {
        u64 once[2] = {0}, result;
        RETURNS(pthread_once(once, initialize), 0);
        pthread_mutex_lock(&mutex);
        while (!idle_count) pthread_cond_wait(&available, &mutex);
        fiber *f = idle[--idle_count];
        pthread_mutex_unlock(&mutex);

        RETURNS(sceFiberRun(f, own, &result), 0);
        CHECK(result, (u64)number + SPINS);

        pthread_mutex_lock(&mutex);
        idle[idle_count++] = f, steps++;
        pthread_cond_signal(&available);
        pthread_mutex_unlock(&mutex);
        CHECK(spin(own), (u64)number + SPINS);
    }
    __atomic_fetch_sub(&working, 1, __ATOMIC_RELEASE);
    while (sem_wait(leave)) {}
    return 0;
}

int main(int argc, char **argv) {
    void *threads[THREADS];
    rounds = atoi(argv[1]);
    sem_init(leave, 0, 0);
    RETURNS(sceKernelInstallExceptionHandler(SIGUSR1, on_interrupt), 0);
    for (int i = 0; i < FIBERS; i++)
        RETURNS(_sceFiberInitializeImpl(idle[idle_count++] = &fibers[i], "job", in_fiber, i % 4, stacks[i], STACK, 0, SDK), 0);
    for (u64 i = 0; i < THREADS; i++) RETURNS(scePthreadCreate(&threads[i], 0, work, (void *)i, "worker"), 0);
    do {
        for (int i = 0; i < THREADS; i++) RETURNS(sceKernelRaiseException(threads[i], SIGUSR1), 0);
        sceKernelUsleep(10000);
    } while (__atomic_load_n(&working, __ATOMIC_ACQUIRE) || !__atomic_load_n(&interrupts, __ATOMIC_RELAXED));
    for (int i = 0; i < THREADS; i++) sem_post(leave);
    for (int i = 0; i < THREADS; i++) RETURNS(scePthreadJoin(threads[i], 0), 0);
    CHECK(steps, THREADS * rounds);
    printf("%d interrupts\n", interrupts);
    return verdict();
}
