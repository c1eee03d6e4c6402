#include "leaf.h"

void *system_leaf_errno(void) { return (char *)LEAF_TCB + LEAF_ERRNO_OFFSET; }
