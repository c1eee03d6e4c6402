// A PRX with thread-locals that each thread allocates on first use. It needs helper.c.
#include "check.h"
int helper_step(void);
EXPORT __thread int plugin_calls = 100;
static __thread volatile char zeroed[5000] __attribute__((aligned(256)));
EXPORT int plugin_count(void) {
    char *volatile at = (char *)zeroed;
    return (plugin_calls += helper_step()) + zeroed[4999] + (u64)at % 256;
}
int module_start(size_t size, const void *text) { return printf("plugin starts: %s\n", text), size; }
int module_stop(size_t size, const void *text) { return printf("plugin stops: %s\n", text), 9; }
