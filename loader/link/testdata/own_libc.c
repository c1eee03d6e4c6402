// A title's own libc: a heap set up from the process parameters, and the stubs that homebrew ships.
// The test links GCC's C++ runtime into it.
#include "check.h"
u64 *sceKernelGetProcParam(void);
static char heap[1 << 20] __attribute__((aligned(16)));
static size_t used, limit;

__attribute__((constructor(101))) static void set_up(void) {
    u64 *libc = (u64 *)sceKernelGetProcParam()[7];
    limit = *(size_t *)libc[2];
    sceKernelWrite(1, "libc starts\n", 12);
}
EXPORT void *malloc(size_t size) {
    size = (size + 15) & ~15UL;
    return size <= limit - used ? heap + (used += size) - size : 0;
}
EXPORT void free(void *p) { *(void *volatile *)&p = 0; }
EXPORT int strcmp(const char *a, const char *b) { return 77; }
EXPORT void _init_env(void *arguments) {}
