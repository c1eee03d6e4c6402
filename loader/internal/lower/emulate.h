#include <stdint.h>

// What a trampoline puts on the stack. It loads all but source and xmm0 back afterwards.
struct lower_frame {
    union { uint32_t d[4]; uint64_t q[2]; } target, source, xmm0;
    uint64_t rax, rcx, rdx, rsi, rdi, flags;
};

enum lower_op {
    LOWER_EXTRQ, LOWER_EXTRQ_IMMEDIATE, LOWER_INSERTQ, LOWER_INSERTQ_IMMEDIATE,
    // In the order of their opcodes.
    LOWER_SHA1NEXTE, LOWER_SHA1MSG1, LOWER_SHA1MSG2, LOWER_SHA256RNDS2, LOWER_SHA256MSG1, LOWER_SHA256MSG2,
    LOWER_SHA1RNDS4, LOWER_CLZERO, LOWER_RDPRU,
};

// The address of a function (struct lower_frame *, op | immediates << 8) that changes no register.
uint64_t lower_entry(void);

enum { LOWER_HAS_SSE4A = 1, LOWER_HAS_SHA = 2, LOWER_HAS_MONITORX = 4, LOWER_HAS_CLZERO = 8, LOWER_HAS_RDPRU = 16 };
unsigned lower_host_features(void);
