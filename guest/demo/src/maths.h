// The little maths that the demo needs, so that it imports none.
#pragma once
#include <stdint.h>

typedef float vec3 __attribute__((ext_vector_type(3)));
typedef float vec4 __attribute__((ext_vector_type(4)));

static inline float minf(float a, float b) { return a < b ? a : b; }
static inline float maxf(float a, float b) { return a > b ? a : b; }
static inline float clampf(float v, float low, float high) { return minf(maxf(v, low), high); }
static inline float absf(float v) { return __builtin_fabsf(v); }
static inline float root(float v) { return __builtin_elementwise_sqrt(v); }
static inline float fraction(float v) { return v - __builtin_floorf(v); }
static inline float smooth(float t) { return t = clampf(t, 0, 1), t * t * (3 - 2 * t); }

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
static inline vec4 with_w(vec3 v, float w) { return (vec4){v.x, v.y, v.z, w}; }

// The next number of a xorshift sequence, between low and high.
static inline float between(uint32_t *seed, float low, float high) {
    *seed ^= *seed << 13, *seed ^= *seed >> 17, *seed ^= *seed << 5;
    return low + (high - low) * (*seed >> 8) / 0x1p24f;
}

static inline uint32_t hash(int x, int y) {
    uint32_t h = x * 0x9e3779b1u + y * 0x85ebca77u + 1;
    h = (h ^ h >> 15) * 0x2c1b3c6du;
    return (h ^ h >> 13) * 0x297a2d39u;
}

// Smooth noise from 0 to 1, which repeats after a period along both axes.
static inline float noise(float x, float y, int period) {
    float left = __builtin_floorf(x), top = __builtin_floorf(y), across = smooth(x - left), down = smooth(y - top), sum = 0;
    for (int i = 0; i < 4; i++) {
        float weight = (i % 2 ? across : 1 - across) * (i / 2 ? down : 1 - down);
        sum += weight * (int)(hash(((int)left + i % 2) % period, ((int)top + i / 2) % period) >> 8);
    }
    return sum / 0x1p24f;
}
