// Render targets, and the fixed-function state of draws.
#pragma once
#include "descriptors.h"

// Context registers. Those of colour targets are for target 0.
enum {
    DB_RENDER_CONTROL = 0x0, DB_DEPTH_VIEW = 0x2, DB_HTILE_DATA_BASE = 0x5, DB_DEPTH_SIZE_XY = 0x7, DB_STENCIL_CLEAR = 0xa, DB_DEPTH_CLEAR,
    DB_Z_INFO = 0x10, DB_STENCIL_INFO, DB_Z_READ_BASE, DB_STENCIL_READ_BASE, DB_Z_WRITE_BASE, DB_STENCIL_WRITE_BASE,
    CB_TARGET_MASK = 0x8e, PA_SC_GENERIC_SCISSOR_TL = 0x90, PA_SC_GENERIC_SCISSOR_BR, PA_SC_VPORT_ZMIN = 0xb4, PA_SC_VPORT_ZMAX,
    DB_STENCIL_CONTROL = 0x10b, DB_STENCILREFMASK, PA_CL_VPORT_XSCALE = 0x10f, CB_BLEND_CONTROL = 0x1e0,
    DB_DEPTH_CONTROL = 0x200, DB_EQAA, CB_COLOR_CONTROL, PA_CL_CLIP_CNTL = 0x204, PA_SU_SC_MODE_CNTL, PA_SC_AA_CONFIG = 0x2f8,
    CB_COLOR_BASE = 0x318, CB_COLOR_VIEW = 0x31b, CB_COLOR_INFO, CB_COLOR_ATTRIB, CB_COLOR_CMASK = 0x31f, CB_COLOR_FMASK = 0x321,
    CB_COLOR_CLEAR_WORD = 0x323, CB_COLOR_DCC_BASE = 0x325, CB_COLOR_ATTRIB2 = 0x3b0, CB_COLOR_ATTRIB3 = 0x3b8,
};

// A title's addresses are below 2^40, so the registers for the bits above stay 0.
static inline u32 agc_base(const void *memory) { return (u64)memory >> 8; }

static inline u32 agc_color_info(const AgcImage *i) {
    enum { UNORM = 0, UINT = 4, SINT, SRGB, BLEND_CLAMP = 1 << 15, BLEND_BYPASS = 1 << 16 };
    u32 type = i->format.color_type;
    return i->format.color_format << 2 | type << 8 | (type == UNORM || type == SRGB ? BLEND_CLAMP : 0) |
           (type == UINT || type == SINT ? BLEND_BYPASS : 0);
}

// Draws to level 0 of the images, in order, and to no others.
static inline void agc_color_targets(AgcCommands *cb, const AgcImage *images, u32 count) {
    enum { STRIDE = 15, IS_2D = 1 << 24, RESOURCE_LEVEL = 1 << 27 };
    for (u32 slot = 0; slot < count; slot++) {
        const AgcImage *i = &images[slot];
        u32 group = slot * STRIDE, samples = agc_log2(i->samples);
        AGC_CONTEXT(cb, {CB_COLOR_BASE + group, agc_base(i->memory)}, {CB_COLOR_VIEW + group, (i->slices - 1) << 13},
                    {CB_COLOR_INFO + group, agc_color_info(i)}, {CB_COLOR_ATTRIB + group, samples << 12 | samples << 15},
                    {CB_COLOR_ATTRIB2 + slot, (i->height - 1) | (i->width - 1) << 14 | (i->levels - 1) << 28},
                    {CB_COLOR_ATTRIB3 + slot, (i->slices - 1) | i->tiling << 14 | IS_2D | RESOURCE_LEVEL});
    }
    AGC_CONTEXT(cb, {CB_TARGET_MASK, (u32)((1ul << 4 * count) - 1)});
}

static inline u32 agc_z_info(const AgcImage *depth) {
    enum { Z_16 = 1, Z_32_FLOAT = 3 };
    return (depth->format.bytes == 2 ? Z_16 : Z_32_FLOAT) | agc_log2(depth->samples) << 2 | depth->tiling << 4;
}

// Depth is AGC_R16 or AGC_R32_FLOAT and stencil is AGC_R8, both AGC_TILED_DEPTH. Stencil may be null, or both.
static inline void agc_depth_target(AgcCommands *cb, const AgcImage *depth, const AgcImage *stencil) {
    u32 z = depth ? agc_base(depth->memory) : 0, s = stencil ? agc_base(stencil->memory) : 0;
    AGC_CONTEXT(cb, {DB_Z_INFO, depth ? agc_z_info(depth) : 0}, {DB_STENCIL_INFO, stencil ? 1 | stencil->tiling << 4 : 0},
                {DB_Z_READ_BASE, z}, {DB_Z_WRITE_BASE, z}, {DB_STENCIL_READ_BASE, s}, {DB_STENCIL_WRITE_BASE, s}, {DB_DEPTH_VIEW, 0},
                {DB_DEPTH_SIZE_XY, depth ? (depth->width - 1) | (depth->height - 1) << 16 : 0});
}

// Clip space is Vulkan's: y points down, and z goes from 0 to 1.
static inline void agc_viewport(AgcCommands *cb, u32 width, u32 height) {
    enum { DX_CLIP_SPACE = 1 << 19, V = PA_CL_VPORT_XSCALE };
    u32 x = agc_float_bits(width / 2.0f), y = agc_float_bits(height / 2.0f), one = agc_float_bits(1);
    AGC_CONTEXT(cb, {V, x}, {V + 1, x}, {V + 2, y}, {V + 3, y}, {V + 4, one}, {V + 5, 0}, {PA_SC_VPORT_ZMIN, 0}, {PA_SC_VPORT_ZMAX, one},
                {PA_SC_GENERIC_SCISSOR_TL, 1u << 31}, {PA_SC_GENERIC_SCISSOR_BR, width | height << 16}, {PA_CL_CLIP_CNTL, DX_CLIP_SPACE});
}

static inline void agc_depth_test(AgcCommands *cb, enum AgcCompare compare, int write) {
    enum { Z_ENABLE = 2, Z_WRITE = 4 };
    AGC_CONTEXT(cb, {DB_DEPTH_CONTROL, compare == AGC_ALWAYS && !write ? 0 : Z_ENABLE | (write ? Z_WRITE : 0) | (u32)compare << 4});
}

enum AgcFactor { AGC_ZERO, AGC_ONE, AGC_SOURCE_COLOR, AGC_ONE_MINUS_SOURCE_COLOR, AGC_SOURCE_ALPHA, AGC_ONE_MINUS_SOURCE_ALPHA };

static inline void agc_blend(AgcCommands *cb, u32 slot, enum AgcFactor source, enum AgcFactor destination) {
    enum { ENABLE = 1 << 30 };
    AGC_CONTEXT(cb, {CB_BLEND_CONTROL + slot, (u32)source | (u32)destination << 8 | (source == AGC_ONE && destination == AGC_ZERO ? 0 : ENABLE)});
}

// Front faces are anticlockwise on the screen.
enum AgcCull { AGC_CULL_NONE, AGC_CULL_FRONT, AGC_CULL_BACK };

static inline void agc_cull(AgcCommands *cb, enum AgcCull cull) {
    enum { FILLED = 0x240 };
    AGC_CONTEXT(cb, {PA_SU_SC_MODE_CNTL, FILLED | (u32)cull});
}
