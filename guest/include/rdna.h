// For shaders in C and C++: entry points, and the instructions that clang has no builtin for.
//
//     struct job { GLOBAL u32 *out; };
//     COMPUTE_SHADER(count, struct job) { user.out[thread.x] = group.x; }
//
// The second argument is the type of the user data: 16 words at most.
#pragma once
#include "guest.h"
#include "rdna_abi.h"

#define VECTOR(type, n) type __attribute__((ext_vector_type(n)))
typedef VECTOR(float, 2) vec2;
typedef VECTOR(float, 3) vec3;
typedef VECTOR(float, 4) vec4;
typedef VECTOR(u32, 2) uvec2;
typedef VECTOR(u32, 3) uvec3;
typedef VECTOR(u32, 4) uvec4;
typedef VECTOR(u32, 4) Buffer;
typedef VECTOR(u32, 8) Texture;
typedef VECTOR(u32, 4) Sampler;
typedef VECTOR(u32, RDNA_USER_WORDS) UserWords;

#define GLOBAL __attribute__((address_space(1)))
#define SHARED __attribute__((address_space(3), loader_uninitialized))
#define CONSTANT __attribute__((address_space(4))) const // read with scalar loads where the address is uniform
#define INLINE static inline __attribute__((always_inline))
#define INTRINSIC(name) __asm__("llvm.amdgcn." name)
#ifndef __cplusplus
#define bool _Bool
#endif

// The last arguments of each are for cache policy and the like: pass 0.
BEGIN_C
u32 buffer_load(Buffer, u32 offset, u32, u32) INTRINSIC("raw.buffer.load.i32");
void buffer_store(u32, Buffer, u32 offset, u32, u32) INTRINSIC("raw.buffer.store.i32");
vec4 buffer_load_record(Buffer, u32 index, u32 offset, u32, u32) INTRINSIC("struct.buffer.load.v4f32");
void buffer_store_record(vec4, Buffer, u32 index, u32 offset, u32, u32) INTRINSIC("struct.buffer.store.v4f32");
vec4 buffer_load_format(Buffer, u32 index, u32 offset, u32, u32) INTRINSIC("struct.buffer.load.format.v4f32");
u32 scalar_load(Buffer, u32 offset, u32) INTRINSIC("s.buffer.load.i32");
vec4 image_load(u32 mask, u32 x, u32 y, Texture, u32, u32) INTRINSIC("image.load.2d.v4f32.i32");
void image_store(vec4, u32 mask, u32 x, u32 y, Texture, u32, u32) INTRINSIC("image.store.2d.v4f32.i32");
vec4 image_sample(u32 mask, float u, float v, Texture, Sampler, bool, u32, u32) INTRINSIC("image.sample.2d.v4f32.f32");
vec4 image_sample_l(u32 mask, float u, float v, float level, Texture, Sampler, bool, u32, u32) INTRINSIC("image.sample.l.2d.v4f32.f32");
float image_sample_c_lz(u32 mask, float z, float u, float v, Texture, Sampler, bool, u32, u32) INTRINSIC("image.sample.c.lz.2d.f32.f32");
void export_floats(u32 target, u32 mask, float, float, float, float, bool done, bool valid_mask) INTRINSIC("exp.f32");
void keep_pixel(bool) INTRINSIC("kill");
void init_exec(u64) INTRINSIC("init.exec");
END_C

INLINE u32 lane_id(void) { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }

// The kit gives a function in one of these sections its stage's calling convention, and puts the arguments named sgpr_* in SGPRs.
#define ENTRY(convention) BEGIN_C __attribute__((section(".text." convention), aligned(256))) void
#define UNPACK(type) \
    _Static_assert(sizeof(type) <= sizeof(UserWords), "the user data is too large"); \
    type user; \
    __builtin_memcpy(&user, &sgpr_user, sizeof user)

// The body has user, group and thread. wave is the SGPR of the group's size, the wave's number and its place in the launch order.
#define COMPUTE_SHADER(name, type) \
    INLINE void name##_body(type, uvec3, uvec3, u32); \
    ENTRY("amdgpu_cs") name(UserWords sgpr_user, u32 sgpr_x, u32 sgpr_y, u32 sgpr_z, u32 sgpr_wave, u32 x, u32 y, u32 z) { \
        UNPACK(type); \
        name##_body(user, (uvec3){sgpr_x, sgpr_y, sgpr_z}, (uvec3){x, y, z}, sgpr_wave); \
    } \
    END_C INLINE void name##_body(type user, uvec3 group, uvec3 thread, u32 wave)

enum { EXPORT_COLOR = 0, EXPORT_POSITION = 12, EXPORT_PRIMITIVE = 20, EXPORT_PARAM = 32 };

// Opens an NGG passthrough program as a console's compiler does, and tells whether this lane has a vertex.
INLINE bool ngg_passthrough(u32 group, u32 wave, u32 primitive) {
    enum { GS_ALLOC_REQ = 9 };
    __builtin_amdgcn_s_barrier();
    if ((wave >> 24 & 15) == 0) __builtin_amdgcn_s_sendmsg(GS_ALLOC_REQ, (group >> 12 & 511) | (group >> 22 & 511) << 12);
    if (lane_id() < (wave >> 8 & 255)) export_floats(EXPORT_PRIMITIVE, 1, __builtin_bit_cast(float, primitive), 0, 0, 0, 1, 0);
    return lane_id() < (wave & 255);
}

// The body has user, vertex and instance, and returns the position. It may call EXPORT_PARAMETER.
#define VERTEX_SHADER(name, type) \
    INLINE vec4 name##_body(type, u32, u32); \
    ENTRY("amdgpu_gs") name(uvec2 sgpr_0, u32 sgpr_group, u32 sgpr_wave, uvec4 sgpr_4, UserWords sgpr_user, u32 primitive, uvec4 v1, \
                            u32 vertex, uvec2 v6, u32 instance) { \
        init_exec(~0ul); \
        if (!ngg_passthrough(sgpr_group, sgpr_wave, primitive)) return; \
        UNPACK(type); \
        vec4 p = name##_body(user, vertex, instance); \
        export_floats(EXPORT_POSITION, 15, p.x, p.y, p.z, p.w, 1, 0); \
    } \
    END_C INLINE vec4 name##_body(type user, u32 vertex, u32 instance)

#define EXPORT_PARAMETER(n, ...) ({ vec4 p_ = __VA_ARGS__; export_floats(EXPORT_PARAM + n, 15, p_.x, p_.y, p_.z, p_.w, 0, 0); })

typedef struct { vec4 position; vec2 barycentrics; u32 primitive_mask; bool front; } Pixel;

// The body has user and pixel, and returns the colour of target 0. It may call PARAMETER.
#define PIXEL_SHADER(name, type) \
    INLINE vec4 name##_body(type, Pixel); \
    ENTRY("amdgpu_ps") name(UserWords sgpr_user, u32 sgpr_mask, vec2 v0, vec2 centre, vec2 v2, vec3 v3, vec2 v4, vec2 v5, vec2 v6, float v7, \
                            float x, float y, float z, float w, float face) { \
        UNPACK(type); \
        vec4 c = name##_body(user, (Pixel){{x, y, z, w}, centre, sgpr_mask, face > 0}); \
        export_floats(EXPORT_COLOR, 15, c.x, c.y, c.z, c.w, 1, 1); \
    } \
    END_C INLINE vec4 name##_body(type user, Pixel pixel)

#define INTERPOLATE(n, channel) \
    __builtin_amdgcn_interp_p2(__builtin_amdgcn_interp_p1(pixel.barycentrics.x, channel, n, pixel.primitive_mask), \
                               pixel.barycentrics.y, channel, n, pixel.primitive_mask)
#define PARAMETER(n) ((vec4){INTERPOLATE(n, 0), INTERPOLATE(n, 1), INTERPOLATE(n, 2), INTERPOLATE(n, 3)})
