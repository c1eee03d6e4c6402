// A PRX whose thread-locals must lie at a fixed distance from the thread pointer.
#include "guest.h"
#define FIXED static __thread volatile __attribute__((tls_model("initial-exec")))
FIXED int calls = 500;
FIXED int zeroed;
EXPORT int fixed_count(void) { return calls + ++zeroed; }
