#include <stdint.h>

enum { GUEST_CLOCKS = 20 };

// What the leaves need of the run. The constructor fills it in.
extern struct clock_settings {
    int32_t host_clock[GUEST_CLOCKS]; // by the guest's number; negative where Go must answer
    int64_t start_nanoseconds;
    uint64_t start_ticks;
} clock_settings;

struct timespec;
int clock_leaf_gettime(int32_t id, struct timespec *out);
int clock_leaf_gettimeofday(int64_t *out, void *zone);
int clock_leaf_kernel_gettimeofday(int64_t *out);
uint64_t clock_leaf_process_time(void);
uint64_t clock_leaf_process_ticks(void);
uint64_t clock_leaf_ticks(void);
