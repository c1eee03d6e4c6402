// What retail titles count on: low addresses, two modules that export one name, many late modules with
// thread-locals, and mutexes that come and go. The test copies late.prx to late0.prx and so on.
#include "check.h"
int sceKernelLoadStartModule(const char *, size_t, const void *, u32, void *, int *), sceKernelDlsym(int, const char *, void *);
int sceKernelMapFlexibleMemory(void **, size_t, int, int), *__error(void), twin(void), other_twin(void);
int scePthreadMutexInit(void **, void *, const char *), scePthreadMutexDestroy(void **);
void *scePthreadSelf(void), *sceKernelGetProcParam(void), *mmap(void *, size_t, int, int, int, long);
extern char *__progname;

#define LOW(pointer) CHECK((u64)(pointer) && (u64)(pointer) >> 40 == 0, 1)
enum { MODULES = 32 };
static __thread int local;
static int *(*locals[MODULES])(void);

static void *on_a_thread(void *unused) {
    LOW(__builtin_frame_address(0)), LOW(&local), LOW(__error()), LOW(scePthreadSelf());
    for (int i = 0; i < MODULES; i++) {
        LOW(locals[i]());
        CHECK(*locals[i](), 5);
        *locals[i]() = i;
    }
    for (int i = 0; i < MODULES; i++) CHECK(*locals[i](), i);
    return 0;
}

int main(int argc, char **argv) {
    void *flexible = 0, *thread;
    RETURNS(sceKernelMapFlexibleMemory(&flexible, 0x4000, 3, 0), 0);
    LOW(main), LOW(printf), LOW(argv), LOW(argv[0]), LOW(__progname), LOW(sceKernelGetProcParam()), LOW(flexible);
    LOW(malloc(1)), LOW(malloc(64 << 20)), LOW(gpu_memory(1, 0)), LOW(mmap(0, 0x4000, 3, 0x1002, -1, 0));

    CHECK(twin(), 2);
    CHECK(other_twin(), 1);

    for (int i = 0; i < MODULES; i++) {
        char path[64];
        snprintf(path, sizeof path, "/app0/Media/late%d.prx", i);
        RETURNS(sceKernelDlsym(sceKernelLoadStartModule(path, 0, 0, 0, 0, 0), "late_local", &locals[i]), 0);
    }
    on_a_thread(0);
    for (int i = 0; i < 2; i++) { // the second has the first's stack, but not its thread-locals
        RETURNS(scePthreadCreate(&thread, 0, on_a_thread, 0, "thread"), 0);
        RETURNS(scePthreadJoin(thread, 0), 0);
    }

    u64 lowest = ~0UL, highest = 0;
    for (int i = 0; i < 200000; i++) {
        void *mutex;
        scePthreadMutexInit(&mutex, 0, 0);
        lowest = (u64)mutex < lowest ? (u64)mutex : lowest, highest = (u64)mutex > highest ? (u64)mutex : highest;
        scePthreadMutexDestroy(&mutex);
    }
    LOW(highest);
    CHECK(highest - lowest < 1 << 20, 1);
    return verdict();
}
