#pragma once
#include "guest.h"

// A fixed xorshift sequence.
static inline u32 random32(void) {
    static u32 x = 2463534242;
    return x ^= x << 13, x ^= x >> 17, x ^= x << 5;
}
