#include "check.h"
EXPORT int helper_step(void) { return 1; }
__attribute__((constructor)) static void starts(void) { printf("helper starts\n"); }
__attribute__((destructor)) static void stops(void) { printf("helper stops\n"); }
