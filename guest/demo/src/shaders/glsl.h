// The part of GLSL that the shaders use, for C++. Clang's vectors have the operators and swizzles already.
#pragma once
#include "rdna.h"
#pragma clang fp contract(fast) reassociate(on) reciprocal(on)

typedef u32 uint;
#define OUT(type) type &

INLINE vec3 make3(float x, float y, float z) { return vec3{x, y, z}; }
INLINE vec3 make3(vec2 v, float z) { return vec3{v.x, v.y, z}; }
INLINE vec4 make4(float x, float y, float z, float w) { return vec4{x, y, z, w}; }
INLINE vec4 make4(vec2 v, float z, float w) { return vec4{v.x, v.y, z, w}; }
INLINE vec4 make4(vec3 v, float w) { return vec4{v.x, v.y, v.z, w}; }
#define vec2(...) (vec2{__VA_ARGS__})
#define vec3(...) make3(__VA_ARGS__)
#define vec4(...) make4(__VA_ARGS__)

INLINE float min(float a, float b) { return __builtin_fminf(a, b); }
INLINE float max(float a, float b) { return __builtin_fmaxf(a, b); }
INLINE float clamp(float x, float low, float high) { return __builtin_amdgcn_fmed3f(x, low, high); }
INLINE float abs(float x) { return __builtin_fabsf(x); }
INLINE float exp2(float x) { return __builtin_amdgcn_exp2f(x); }
INLINE float pow(float x, float y) { return exp2(y * __builtin_amdgcn_logf(x)); }
INLINE float sin(float x) { return __builtin_amdgcn_sinf(x * 0.15915494f); }
INLINE float cos(float x) { return __builtin_amdgcn_cosf(x * 0.15915494f); }

INLINE float dot(vec2 a, vec2 b) { return a.x * b.x + a.y * b.y; }
INLINE float dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
INLINE vec3 cross(vec3 a, vec3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
template <class V> INLINE float length(V v) { return __builtin_amdgcn_sqrtf(dot(v, v)); }
template <class V> INLINE V normalize(V v) { return v * __builtin_amdgcn_rsqf(dot(v, v)); }
template <class V> INLINE V mix(V a, V b, float t) { return a + (b - a) * t; }
