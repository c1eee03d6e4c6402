// For native leaves: C functions that a title calls directly, on its own stack, without entering Go.
//
// A leaf can be interrupted anywhere and resumed on another OS thread. So it must not use host
// thread-locals, take a lock of the host's libc, block in the kernel or call Go. A fault in it is
// reported as the guest's crash. GS points at the guest thread's record.
#ifndef CALIBAN_LEAF_H
#define CALIBAN_LEAF_H
#include <stdint.h>

// The value of a type at an offset from the thread's TCB, such as one from Threads.Reserve.
#define LEAF_THREAD(type, offset) (*(type volatile __seg_gs *)(uintptr_t)(offset))

#define LEAF_TCB LEAF_THREAD(char *, 0x100)
#define LEAF_ERRNO_OFFSET 0x110
#define LEAF_ERRNO LEAF_THREAD(int32_t, LEAF_ERRNO_OFFSET)
#define LEAF_THREAD_ID LEAF_THREAD(int32_t, 0x114)

// Hands the call to the row's Go handler: return LEAF_SLOW(my_leaf)(its, arguments);
// The leaf must not have called guest code before.
#define LEAF_SLOW(self) ((__typeof__(&self))LEAF_THREAD(uintptr_t, 0x108))

#endif
