#include <string.h>
#include <xmmintrin.h>

#include "_cgo_export.h"
#include "leaf.h"
#include "probe.h"

uint64_t probe_loop(uint64_t (*add)(uint64_t, uint64_t), uint64_t count, uint32_t mxcsr) {
    uint32_t saved = _mm_getcsr();
    uint64_t sum = 0;
    if (mxcsr) _mm_setcsr(mxcsr);
    while (count--) sum = add(sum, 1);
    _mm_setcsr(saved);
    return sum;
}

uint64_t probe_add(uint64_t a, uint64_t b) { return a + b; }

uint64_t probe_cgo_loop(uint64_t count) { return probe_loop(probeGoAdd, count, 0); }

int64_t probe_halve_even(int64_t n) {
    if (n % 2) return LEAF_SLOW(probe_halve_even)(n);
    LEAF_ERRNO = LEAF_THREAD_ID;
    return n / 2;
}

char *probe_tcb(void) { return LEAF_TCB; }

uint64_t probe_control_words(void (*call)(void), uint32_t mxcsr, uint16_t fpcw) {
    _mm_setcsr(mxcsr);
    __asm__ volatile("fldcw %0" : : "m"(fpcw));
    call();
    __asm__ volatile("fnstcw %0" : "=m"(fpcw));
    return (uint64_t)fpcw << 32 | (_mm_getcsr() & 0xffc0);
}

uint64_t probe_pairs(void *function) {
    struct ints { uint64_t a, b; } ints = ((struct ints(*)(void))function)();
    struct doubles { double a, b; } doubles = ((struct doubles(*)(void))function)();
    return !memcmp(&ints, &doubles, sizeof ints) ? ints.a * 1000 + ints.b : 0;
}

static void *jump[5];
__attribute__((noinline)) static void escape(void) { __builtin_longjmp(jump, 1); }

uint64_t probe_longjmp(void (*call_back)(void (*)(void)), uint64_t count) {
    volatile uint64_t jumps = 0;
    if (__builtin_setjmp(jump)) jumps++;
    if (jumps < count) call_back(escape);
    return jumps;
}

uint64_t probe_recurse(uint64_t depth) {
    volatile char frame[256];
    frame[0] = 1;
    return depth == UINT64_MAX ? 0 : probe_recurse(depth + 1) + frame[0];
}
