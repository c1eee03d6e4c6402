// For assembly that is built for both wave sizes. A name gets the size as a suffix.
#if __AMDGCN_WAVEFRONT_SIZE__ == 64
#define SIZED(name) name##64
#define MASK(op) op##_b64
#define EXEC exec
#define VCC vcc
#define MASK_IN(n) s[n - 1:n]
#else
#define SIZED(name) name##32
#define MASK(op) op##_b32
#define EXEC exec_lo
#define VCC vcc_lo
#define MASK_IN(n) s[n]
#endif

.macro label name
    .globl \name
\name:
.endm

.macro program name
    .p2align 8
    label \name
.endm
