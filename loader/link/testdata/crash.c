// Crashes three frames deep, below stale return addresses that would mislead a search of the stack.
#include "guest.h"
#define FRAME __attribute__((noinline, disable_tail_calls)) EXPORT
FRAME void *decoy(void) { return __builtin_return_address(0); }
FRAME int inner(int *volatile p) { return *p; }
FRAME int outer(void *stale) {
    void *volatile junk[8] = {stale, stale, stale, stale, stale, stale, stale, stale};
    return inner(0) + !junk[0];
}
FRAME int main(void) { return outer(decoy()) + 1; }
