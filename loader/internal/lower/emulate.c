// AMD's own instructions, from their descriptions in AMD's and Intel's manuals. This runs on the
// guest's stack between two of its instructions, so it must leave the vector registers alone.
#include "emulate.h"

#include <cpuid.h>

#define SCALAR __attribute__((target("general-regs-only")))
#define INLINE static inline SCALAR __attribute__((always_inline))

INLINE uint32_t left(uint32_t x, int n) { return x << n | x >> (32 - n); }
INLINE uint32_t right(uint32_t x, int n) { return left(x, 32 - n); }
INLINE uint32_t choose(uint32_t x, uint32_t y, uint32_t z) { return (x & y) ^ (~x & z); }
INLINE uint32_t majority(uint32_t x, uint32_t y, uint32_t z) { return (x & y) ^ (x & z) ^ (y & z); }
INLINE uint32_t sigma0(uint32_t x) { return right(x, 7) ^ right(x, 18) ^ x >> 3; }
INLINE uint32_t sigma1(uint32_t x) { return right(x, 17) ^ right(x, 19) ^ x >> 10; }

// A field is a length in bits 0-5, where 0 means 64, and an index in bits 8-13.
INLINE uint64_t field_mask(uint64_t field) { return ~0ULL >> (-field & 63); }
INLINE int field_index(uint64_t field) { return field >> 8 & 63; }

// The manual leaves the upper half undefined. Zen processors clear it.
INLINE void extract(struct lower_frame *f, uint64_t field) {
    f->target.q[0] = f->target.q[0] >> field_index(field) & field_mask(field);
    f->target.q[1] = 0;
}

INLINE void insert(struct lower_frame *f, uint64_t field) {
    uint64_t mask = field_mask(field) << field_index(field);
    f->target.q[0] = (f->target.q[0] & ~mask) | (f->source.q[0] << field_index(field) & mask);
    f->target.q[1] = 0;
}

INLINE void sha1_rounds(uint32_t *t, const uint32_t *s, int stage) {
    uint32_t k = stage == 0 ? 0x5a827999 : stage == 1 ? 0x6ed9eba1 : stage == 2 ? 0x8f1bbcdc : 0xca62c1d6;
    uint32_t a = t[3], b = t[2], c = t[1], d = t[0], e = 0;
    for (int i = 3; i >= 0; i--) {
        uint32_t mixed = stage == 0 ? choose(b, c, d) : stage == 2 ? majority(b, c, d) : b ^ c ^ d;
        uint32_t next = mixed + left(a, 5) + s[i] + e + k;
        e = d, d = c, c = left(b, 30), b = a, a = next;
    }
    t[3] = a, t[2] = b, t[1] = c, t[0] = d;
}

INLINE void sha256_rounds(uint32_t *t, const uint32_t *s, const uint32_t *words) {
    uint32_t a = s[3], b = s[2], c = t[3], d = t[2], e = s[1], f = s[0], g = t[1], h = t[0];
    for (int i = 0; i < 2; i++) {
        uint32_t sum = choose(e, f, g) + (right(e, 6) ^ right(e, 11) ^ right(e, 25)) + words[i] + h;
        uint32_t next = sum + majority(a, b, c) + (right(a, 2) ^ right(a, 13) ^ right(a, 22));
        h = g, g = f, f = e, e = sum + d, d = c, c = b, b = a, a = next;
    }
    t[3] = a, t[2] = b, t[1] = e, t[0] = f;
}

// Registers 0 and 1 count cycles at the nominal and the actual frequency. The time stamp stands for both.
INLINE void read_processor_register(struct lower_frame *f) {
    enum { CARRY = 1, ARITHMETIC_FLAGS = 0x8d5 };
    int valid = (uint32_t)f->rcx < 2;
    uint64_t cycles = valid ? __builtin_ia32_rdtsc() : 0;
    f->rax = (uint32_t)cycles;
    f->rdx = cycles >> 32;
    f->flags = (f->flags & ~(uint64_t)ARITHMETIC_FLAGS) | (valid ? CARRY : 0);
}

static SCALAR __attribute__((no_caller_saved_registers, no_stack_protector)) void emulate(struct lower_frame *f, uint32_t request) {
    uint32_t *t = f->target.d, immediates = request >> 8;
    const uint32_t *s = f->source.d;
    switch ((enum lower_op)(request & 0xff)) {
    case LOWER_EXTRQ: extract(f, f->source.q[0]); break;
    case LOWER_EXTRQ_IMMEDIATE: extract(f, immediates); break;
    case LOWER_INSERTQ: insert(f, f->source.q[1]); break;
    case LOWER_INSERTQ_IMMEDIATE: insert(f, immediates); break;
    case LOWER_SHA1RNDS4: sha1_rounds(t, s, immediates & 3); break;
    case LOWER_SHA256RNDS2: sha256_rounds(t, s, f->xmm0.d); break;
    case LOWER_RDPRU: read_processor_register(f); break;
    case LOWER_SHA1NEXTE:
        t[3] = s[3] + left(t[3], 30), t[2] = s[2], t[1] = s[1], t[0] = s[0];
        break;
    case LOWER_SHA1MSG1:
        t[3] ^= t[1], t[2] ^= t[0], t[1] ^= s[3], t[0] ^= s[2];
        break;
    case LOWER_SHA1MSG2:
        t[3] = left(t[3] ^ s[2], 1), t[2] = left(t[2] ^ s[1], 1), t[1] = left(t[1] ^ s[0], 1), t[0] = left(t[0] ^ t[3], 1);
        break;
    case LOWER_SHA256MSG1:
        t[0] += sigma0(t[1]), t[1] += sigma0(t[2]), t[2] += sigma0(t[3]), t[3] += sigma0(s[0]);
        break;
    case LOWER_SHA256MSG2:
        t[0] += sigma1(s[2]), t[1] += sigma1(s[3]), t[2] += sigma1(t[0]), t[3] += sigma1(t[1]);
        break;
    case LOWER_CLZERO:
        for (int i = 0; i < 8; i++) ((volatile uint64_t *)(f->rax & ~63ULL))[i] = 0;
        break;
    }
}

uint64_t lower_entry(void) { return (uint64_t)emulate; }

unsigned lower_host_features(void) {
    unsigned a, b, c, d, features = 0;
    if (__get_cpuid_count(7, 0, &a, &b, &c, &d) && b >> 29 & 1) features |= LOWER_HAS_SHA;
    if (__get_cpuid(0x80000001, &a, &b, &c, &d)) features |= (c >> 6 & 1 ? LOWER_HAS_SSE4A : 0) | (c >> 29 & 1 ? LOWER_HAS_MONITORX : 0);
    if (__get_cpuid(0x80000008, &a, &b, &c, &d)) features |= (b & 1 ? LOWER_HAS_CLZERO : 0) | (b >> 4 & 1 ? LOWER_HAS_RDPRU : 0);
    return features;
}
