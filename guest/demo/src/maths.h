// The little maths that the demo needs, so that it imports none.
#pragma once
#include <stdint.h>

typedef float vec3 __attribute__((ext_vector_type(3)));

static inline float minf(float a, float b) { return a < b ? a : b; }
static inline float maxf(float a, float b) { return a > b ? a : b; }
static inline float clampf(float v, float low, float high) { return minf(maxf(v, low), high); }
static inline float absf(float v) { return __builtin_fabsf(v); }
static inline float root(float v) { return __builtin_elementwise_sqrt(v); }
static inline float fraction(float v) { return v - __builtin_floorf(v); }

// The sine of an angle in turns, from two parabolas. It is good to a thousandth.
static inline float sine(float turns) {
    float t = 0.5f - fraction(turns), s = 8 * t * (1 - 2 * absf(t));
    return s * (0.775f + 0.225f * absf(s));
}
static inline float cosine(float turns) { return sine(turns + 0.25f); }

static inline float dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline vec3 cross(vec3 a, vec3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
static inline vec3 normalize(vec3 v) { return v / root(dot(v, v)); }
static inline vec3 mix(vec3 a, vec3 b, float t) { return a + (b - a) * clampf(t, 0, 1); }

// The next number of a xorshift sequence, between low and high.
static inline float between(uint32_t *seed, float low, float high) {
    *seed ^= *seed << 13, *seed ^= *seed >> 17, *seed ^= *seed << 5;
    return low + (high - low) * (*seed >> 8) / 0x1p24f;
}
