#include <stdint.h>

uint64_t probe_loop(uint64_t (*add)(uint64_t, uint64_t), uint64_t count, uint32_t mxcsr), probe_add(uint64_t, uint64_t);
uint64_t probe_cgo_loop(uint64_t count), probe_pairs(void *function), probe_recurse(uint64_t depth);
uint64_t probe_control_words(void (*call)(void), uint32_t mxcsr, uint16_t fpcw);
uint64_t probe_longjmp(void (*call_back)(void (*)(void)), uint64_t count);
int64_t probe_halve_even(int64_t n);
char *probe_tcb(void);
void probe_spin(void), probe_spin_avx512(void), probe_wait(void), probe_store(void), probe_wild(void), probe_trap(void);
