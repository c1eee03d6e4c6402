// Checks for test titles, and the few prototypes that most of them need. Declare any other
// function where it is used.
#pragma once
#include "guest.h"

BEGIN_C
int printf(const char *, ...), snprintf(char *, size_t, const char *, ...), strcmp(const char *, const char *);
void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t), *malloc(size_t), free(void *);
void exit(int);
int scePthreadCreate(void **, void *, void *(*)(void *), void *, const char *), scePthreadJoin(void *, void **);
int sceKernelUsleep(u32), sceKernelOpen(const char *, int, int), sceKernelClose(int);
int64_t sceKernelRead(int, void *, size_t), sceKernelWrite(int, const void *, size_t);
int sceKernelAllocateMainDirectMemory(size_t, size_t, int, int64_t *);
int sceKernelMapDirectMemory(void **, size_t, int, int, int64_t, size_t);
int sceUserServiceInitialize(void *), sceUserServiceGetInitialUser(int *);
END_C

// Weak, so that all the files of a binary share one count.
__attribute__((weak)) int checks_passed, checks_failed;

static inline void check(int line, const char *what, u64 got, u64 want) {
    __atomic_fetch_add(got == want ? &checks_passed : &checks_failed, 1, __ATOMIC_RELAXED);
    if (got != want) printf("FAIL line %d: %s: got %#lx, want %#lx\n", line, what, got, want);
}

// CHECK compares all 64 bits; RETURNS compares a 32-bit status.
#define CHECK(got, want) check(__LINE__, #got, (u64)(got), (u64)(want))
#define RETURNS(call, code) check(__LINE__, #call, (u32)(call), (u32)(code))

// Prints the counts, and returns main's exit status.
static inline int verdict(void) {
    printf("%d passed, %d failed\n", checks_passed, checks_failed);
    return checks_failed != 0;
}

// Maps fresh direct memory for the CPU and the GPU; at a fixed address if one is given.
static inline void *gpu_memory(size_t size, u64 fixed) {
    int64_t physical;
    void *at = (void *)fixed;
    size = (size + 0xffff) & ~0xffffUL;
    if (sceKernelAllocateMainDirectMemory(size, 0x10000, 12, &physical) ||
        sceKernelMapDirectMemory(&at, size, 0x33, fixed ? 0x10 : 0, physical, 0x10000)) {
        printf("FAIL no direct memory at %#lx\n", fixed);
        exit(1);
    }
    return at;
}
