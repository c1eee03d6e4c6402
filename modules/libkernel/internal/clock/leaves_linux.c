// The host's clock_gettime is fit for a leaf: it runs in the vDSO, and touches errno only on failure.
#include <time.h>
#include "leaf.h"
#include "leaves.h"

struct clock_settings clock_settings;

int clock_leaf_gettime(int32_t id, struct timespec *out) {
    if ((uint32_t)id >= GUEST_CLOCKS || clock_settings.host_clock[id] < 0 || !out)
        return LEAF_SLOW(clock_leaf_gettime)(id, out);
    return clock_gettime(clock_settings.host_clock[id], out);
}

int clock_leaf_kernel_gettimeofday(int64_t *out) {
    if (!out) return LEAF_SLOW(clock_leaf_kernel_gettimeofday)(out);
    clock_gettime(CLOCK_REALTIME, (struct timespec *)out);
    out[1] /= 1000;
    return 0;
}

int clock_leaf_gettimeofday(int64_t *out, void *zone) {
    if (!out || zone) return LEAF_SLOW(clock_leaf_gettimeofday)(out, zone);
    return clock_leaf_kernel_gettimeofday(out);
}

uint64_t clock_leaf_process_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec * 1000000000 + now.tv_nsec - clock_settings.start_nanoseconds) / 1000;
}

uint64_t clock_leaf_ticks(void) { return __builtin_ia32_rdtsc(); }

uint64_t clock_leaf_process_ticks(void) { return __builtin_ia32_rdtsc() - clock_settings.start_ticks; }
