#include "leaf.h"

void *system_leaf_errno(void) { return LEAF_TCB + LEAF_ERRNO_OFFSET; }
