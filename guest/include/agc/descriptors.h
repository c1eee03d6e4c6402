// Images in memory, and the descriptors of buffers (V#), images (T#) and samplers (S#).
#pragma once
#include "commands.h"

typedef struct { u32 words[4]; } AgcBuffer;
typedef struct { u32 words[8]; } AgcTexture;
typedef struct { u32 words[4]; } AgcSampler;

// A format's number in descriptors, the bytes of a texel, and FORMAT and NUMBER_TYPE of CB_COLORn_INFO.
typedef struct { u16 number; u8 bytes, color_format, color_type; } AgcFormat;
#define AGC_R8 ((AgcFormat){1, 1, 1, 0})
#define AGC_R16 ((AgcFormat){7, 2, 2, 0})
#define AGC_R32_UINT ((AgcFormat){20, 4, 4, 4})
#define AGC_R32_FLOAT ((AgcFormat){22, 4, 4, 7})
#define AGC_R11G11B10_FLOAT ((AgcFormat){36, 4, 6, 7})
#define AGC_RGBA8 ((AgcFormat){56, 4, 10, 0})
#define AGC_RGBA8_UINT ((AgcFormat){60, 4, 10, 4})
#define AGC_RGBA8_SRGB ((AgcFormat){130, 4, 10, 6})
#define AGC_RG32_FLOAT ((AgcFormat){64, 8, 11, 7})
#define AGC_RGBA16_FLOAT ((AgcFormat){71, 8, 12, 7})
#define AGC_RGBA32_UINT ((AgcFormat){75, 16, 14, 4})
#define AGC_RGBA32_FLOAT ((AgcFormat){77, 16, 14, 7})

enum { AGC_XYZW = 0xfac }; // the destination selectors that change nothing

static inline AgcBuffer agc_typed_buffer(const void *at, u32 stride, u32 count, AgcFormat format) {
    enum { RESOURCE_LEVEL = 1 << 24 };
    return (AgcBuffer){{(u32)(u64)at, (u32)((u64)at >> 32) | stride << 16, count, AGC_XYZW | (u32)format.number << 12 | RESOURCE_LEVEL}};
}

// A buffer of records, addressed by index.
static inline AgcBuffer agc_buffer(const void *at, u32 stride, u32 count) { return agc_typed_buffer(at, stride, count, AGC_R32_UINT); }

// A buffer addressed in bytes.
static inline AgcBuffer agc_raw_buffer(const void *at, u32 bytes) {
    enum { CHECK_OFFSET_ONLY = 3 << 28 };
    AgcBuffer b = agc_buffer(at, 0, bytes);
    b.words[3] |= CHECK_OFFSET_ONLY;
    return b;
}

enum AgcTiling { AGC_LINEAR = 0, AGC_TILED_STANDARD = 9, AGC_TILED_DEPTH = 24, AGC_TILED_TARGET = 27 };
enum AgcImageType { AGC_1D = 8, AGC_2D, AGC_3D, AGC_CUBE, AGC_1D_ARRAY, AGC_2D_ARRAY, AGC_2D_MSAA, AGC_2D_MSAA_ARRAY };

typedef struct {
    void *memory;
    AgcFormat format;
    u32 width, height, tiling;
    u32 type, slices, levels, samples;
} AgcImage;

static inline u32 agc_log2(u32 n) { return 31 - __builtin_clz(n); }

// In memory, a level's size is rounded up.
static inline u32 agc_reduce(u32 size, u32 level) { return (size + (1 << level) - 1) >> level; }

// The bytes from one row of a linear image to the next.
static inline u32 agc_pitch(const AgcImage *i, u32 level) { return agc_align(agc_reduce(i->width, level) * i->format.bytes, 256); }

// The bytes of one slice of the levels from first on. For a tiled image with mips or depth, it is an upper bound.
static inline size_t agc_slice_bytes(const AgcImage *i, u32 first) {
    u32 texels = agc_log2((1 << 16) / i->format.bytes / i->samples), side = 1 << (texels + 1) / 2;
    u32 tile_height = i->samples > 1 ? side : 1 << texels / 2;
    size_t bytes = 0;
    for (u32 level = first; level < i->levels; level++) {
        u32 width = agc_reduce(i->width, level), height = agc_reduce(i->height, level);
        if (i->tiling == AGC_LINEAR)
            bytes += (size_t)agc_pitch(i, level) * height;
        else
            bytes += agc_align(width, side) * agc_align(height, tile_height) * i->format.bytes * i->samples;
    }
    return bytes;
}

// Completes a description, whose fields left at 0 mean a plain 2D image, and gives it memory if it has none.
static inline AgcImage agc_image(AgcImage i) {
    i.type = i.type ?: AGC_2D, i.height = i.height ?: 1, i.slices = i.slices ?: 1, i.levels = i.levels ?: 1, i.samples = i.samples ?: 1;
    u32 slices = i.type == AGC_3D && i.tiling != AGC_LINEAR ? agc_align(i.slices, 32) : i.slices;
    if (!i.memory) i.memory = agc_alloc(agc_slice_bytes(&i, 0) * slices);
    return i;
}

// A texel of a linear image. In each slice, the smallest level comes first.
static inline void *agc_texel(const AgcImage *i, u32 x, u32 y, u32 slice, u32 level) {
    return (u8 *)i->memory + slice * agc_slice_bytes(i, 0) + agc_slice_bytes(i, level + 1) + y * agc_pitch(i, level) + x * i->format.bytes;
}

static inline AgcTexture agc_texture(const AgcImage *i) {
    const u32 RESOURCE_LEVEL = 1u << 31;
    u64 at = (u64)i->memory;
    u32 right = i->width - 1, last = i->samples > 1 ? agc_log2(i->samples) : i->levels - 1;
    return (AgcTexture){{
        (u32)(at >> 8),
        (u32)(at >> 40) | (u32)i->format.number << 20 | right << 30,
        right >> 2 | (i->height - 1) << 14 | RESOURCE_LEVEL,
        AGC_XYZW | last << 16 | i->tiling << 20 | i->type << 28,
        i->slices - 1,
        last << 4,
    }};
}

enum AgcWrap { AGC_REPEAT, AGC_MIRROR, AGC_CLAMP, AGC_BORDER = 6 };
enum AgcFilter { AGC_NEAREST, AGC_BILINEAR, AGC_TRILINEAR };
enum AgcCompare { AGC_NEVER, AGC_LESS, AGC_EQUAL, AGC_LESS_EQUAL, AGC_GREATER, AGC_NOT_EQUAL, AGC_GREATER_EQUAL, AGC_ALWAYS };

// The comparison is for the instructions that compare. The border is transparent black.
static inline AgcSampler agc_sampler(u32 wrap, u32 filter, u32 compare) {
    enum { MAX_LOD = 0xfff << 12 };
    u32 linear = filter != AGC_NEAREST, mips = filter == AGC_TRILINEAR ? 2 : 1;
    return (AgcSampler){{wrap | wrap << 3 | wrap << 6 | compare << 12, MAX_LOD, linear << 20 | linear << 22 | (1 + linear) << 24 | mips << 26}};
}
