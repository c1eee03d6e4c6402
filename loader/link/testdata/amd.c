// AMD's own instructions. The hashes of "abc" are FIPS 180's; the fields are worked from AMD's manual.
#include "check.h"
#include <cpuid.h>
#include <immintrin.h>
void *mmap(void *, size_t, int, int, int, long);

static const u32 block[16] = {0x61626380, [15] = 24};
#define LOAD(p) _mm_loadu_si128((const __m128i *)(p))

static void sha1(void) {
    __m128i start = _mm_set_epi32(0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476), first = _mm_set_epi32(0xc3d2e1f0, 0, 0, 0);
    __m128i w[20], abcd = start, earlier;
    for (int i = 0; i < 20; i++) {
        w[i] = i < 4 ? _mm_shuffle_epi32(LOAD(block + 4 * i), 0x1b) : _mm_sha1msg2_epu32(_mm_sha1msg1_epu32(w[i - 4], w[i - 3]) ^ w[i - 2], w[i - 1]);
        __m128i e = i ? _mm_sha1nexte_epu32(earlier, w[i]) : _mm_add_epi32(first, w[0]);
        earlier = abcd;
        abcd = i < 5 ? _mm_sha1rnds4_epu32(abcd, e, 0) : i < 10 ? _mm_sha1rnds4_epu32(abcd, e, 1)
             : i < 15 ? _mm_sha1rnds4_epu32(abcd, e, 2) : _mm_sha1rnds4_epu32(abcd, e, 3);
    }
    abcd = _mm_add_epi32(abcd, start);
    CHECK(abcd[1], 0xa9993e364706816a);
    CHECK(abcd[0], 0xba3e25717850c26c);
    CHECK((u64)_mm_sha1nexte_epu32(earlier, first)[1] >> 32, 0x9cd0d89d);
}

// The first 32 bits of the fraction of a number's cube root.
static u32 constant(u64 prime) {
    u64 root = 0;
    for (u64 bit = 1UL << 35; bit; bit >>= 1)
        if ((__int128)(root | bit) * (root | bit) * (root | bit) <= (__int128)prime << 96) root |= bit;
    return root;
}

static void sha256(void) {
    u32 k[64];
    for (u32 n = 2, found = 0, d; found < 64; n++) {
        for (d = 2; n % d; d++) {}
        if (d == n) k[found++] = constant(n);
    }
    __m128i start = _mm_set_epi32(0x6a09e667, 0xbb67ae85, 0x510e527f, 0x9b05688c), abef = start, w[16];
    __m128i cdgh = _mm_set_epi32(0x3c6ef372, 0xa54ff53a, 0x1f83d9ab, 0x5be0cd19);
    for (int i = 0; i < 16; i++) {
        w[i] = i < 4 ? LOAD(block + 4 * i)
                     : _mm_sha256msg2_epu32(_mm_add_epi32(_mm_sha256msg1_epu32(w[i - 4], w[i - 3]), _mm_alignr_epi8(w[i - 1], w[i - 2], 4)), w[i - 1]);
        __m128i words = _mm_add_epi32(w[i], LOAD(k + 4 * i));
        cdgh = _mm_sha256rnds2_epu32(cdgh, abef, words);
        abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_shuffle_epi32(words, 0xe));
    }
    abef = _mm_add_epi32(abef, start);
    CHECK(abef[1], 0xba7816bf8f01cfea);
    CHECK(abef[0], 0xb00361a396177a9c);
}

#define BITS 0xfedcba9876543210
// Runs text with BITS in xmm9 and a source in xmm2, and gives the low half of xmm9.
#define FIELD(text, low, high) ({ \
    register __m128i target __asm__("xmm9") = {BITS, -1}, source __asm__("xmm2") = {low, high}; \
    __asm__ volatile(text : "+x"(target) : "x"(source) : "xmm1"); \
    target[0]; \
})

static void fields(void) {
    CHECK(FIELD("extrq $11, $27, %%xmm9", 0, 0), BITS >> 11 & 0x7ffffff);
    CHECK(FIELD("extrq $0, $0, %%xmm9", 0, 0), BITS);
    CHECK(FIELD("extrq %%xmm2, %%xmm9", 0xc8d0, 0), 0x5432);
    CHECK(FIELD("insertq $8, $16, %%xmm2, %%xmm9", 0x11abcd, 0), 0xfedcba9876abcd10);
    CHECK(FIELD("insertq %%xmm2, %%xmm9", 0x1f, 0x3c04), 0xfedcba9876543210 | 0xfUL << 60);
    // Four bytes each, so shorter than a jump; the second is also the target of one.
    CHECK(FIELD("movdqa %%xmm9, %%xmm1; extrq %%xmm2, %%xmm1; extrq %%xmm2, %%xmm1; movdqa %%xmm1, %%xmm9", 0x0420, 0), 0x08765432);
    CHECK(FIELD("movdqa %%xmm9, %%xmm1; jmp 1f; extrq %%xmm2, %%xmm1; 1: extrq %%xmm2, %%xmm1; movdqa %%xmm1, %%xmm9", 0x0420, 0), 0x87654321);

    double real = 0;
    float single[2] = {0, 3};
    __asm__ volatile("movntsd %2, %0; movntss %3, %1" : "=m"(real), "=m"(single[0]) : "x"(2.5), "x"(1.5f));
    CHECK(real == 2.5 && single[0] == 1.5f && single[1] == 3, 1);
}

// SHA1NEXTE with a zero target gives its source, so it shows which memory was read.
static void operands(void) {
    static volatile __m128i global = {1, 2};
    static __thread volatile __m128i local = {3, 4};
    volatile __m128i stack[2] = {{5, 6}, {7, 8}};
    __m128i a = {0}, b = {0}, c = {0}, d = {0};
    __asm__("sha1nexte %1, %0" : "+x"(a) : "m"(global));
    __asm__("sha1nexte %%fs:%c1@tpoff, %0" : "+x"(b) : "i"(&local));
    __asm__("sha1nexte (%1,%2,8), %0" : "+x"(c) : "a"(stack), "r"(2L) : "memory");
    __asm__("sha1nexte (%%rsp,%1), %0" : "+x"(d) : "r"(({ char *sp; __asm__("mov %%rsp, %0" : "=r"(sp)); (char *)stack - sp; })) : "memory");
    CHECK(a[1] * 1000 + b[1] * 100 + c[1] * 10 + d[1], 2486);
}

// The red zone, the flags, the other registers and the upper half of the target all survive.
static void state(void) {
    u64 zone, a = 11, c = 12, d = 13, si = 14, di = 15, upper, r11;
    int carry;
    __asm__ volatile("sub $128, %%rsp; movq $99, -8(%%rsp); mov $16, %%r11; vpcmpeqd %%ymm3, %%ymm3, %%ymm3; stc\n"
                     "sha256msg1 %%xmm3, %%xmm3\n"
                     "mov -8(%%rsp), %0; vextracti128 $1, %%ymm3, %%xmm3; vmovq %%xmm3, %1; mov %%r11, %2; lea 128(%%rsp), %%rsp"
                     : "=&r"(zone), "=&r"(upper), "=&r"(r11), "=@ccc"(carry), "+a"(a), "+c"(c), "+d"(d), "+S"(si), "+D"(di) : : "xmm3", "r11");
    CHECK(zone == 99 && upper == ~0UL && carry && a == 11 && c == 12 && d == 13 && si == 14 && di == 15 && r11 == 16, 1);
}

static void others(void) {
    static u8 lines[192] __attribute__((aligned(64)));
    memset(lines, 1, sizeof lines);
    __asm__ volatile("clzero" : : "a"(lines + 70) : "memory");
    CHECK(lines[63] * 1000 + lines[64] * 100 + lines[127] * 10 + lines[128], 1001);
    __asm__ volatile("monitorx; mwaitx" : : "a"(lines), "b"(1), "c"(2), "d"(0));
    for (u64 which = 1; which <= 2; which++) {
        u64 low, high;
        int valid;
        __asm__ volatile("rdpru" : "=a"(low), "=d"(high), "=@ccc"(valid) : "c"(which));
        CHECK(valid, which == 1);
        CHECK((low | high) != 0, which == 1);
    }
}

static __m128i (*generated)(__m128i, __m128i);
static void *hammer(void *unused) {
    int wrong = 0;
    for (u64 i = 0; i < 100000; i++) wrong += generated((__m128i){i << 8}, (__m128i){0x0420})[0] != i;
    CHECK(wrong, 0);
    return 0;
}

// On a processor without SSE4a this code traps, and is rewritten while four threads run it.
static void generated_code(void) {
    void *threads[4];
    generated = mmap(0, 0x4000, 7, 0x1002, -1, 0);
    memcpy(generated, "\x66\x0f\x79\xc1\x66\x0f\x79\xc1\xc3", 9); // extrq xmm0, xmm1, twice
    for (int i = 0; i < 4; i++) RETURNS(scePthreadCreate(&threads[i], 0, hammer, 0, "hammer"), 0);
    for (int i = 0; i < 4; i++) RETURNS(scePthreadJoin(threads[i], 0), 0);
    u32 a, b, c, d;
    __cpuid(0x80000001, a, b, c, d);
    CHECK(*(u8 *)generated, c & bit_SSE4a ? 0x66 : 0xe9);
}

extern const u8 probe[] __attribute__((visibility("hidden")));
int main(void) {
    __asm__ volatile("probe: extrq $1, $1, %%xmm0" : : : "xmm0");
    printf("first byte %02x\n", probe[0]);
    sha1(), sha256(), fields(), operands(), state(), others(), generated_code();
    return verdict();
}
