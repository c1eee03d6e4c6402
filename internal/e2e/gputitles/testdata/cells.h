// For the titles that test geometry. Their target is a grid of cells, and they paint each with a number.
#pragma once
enum { SIDE = 8, CELLS = SIDE * SIDE, CELL_PIXELS = 8 };

#ifdef __AMDGCN__
#include "rdna.h"

// u and v go from 0 to 1 across the cell.
INLINE vec4 in_cell(u32 cell, float u, float v) { return (vec4){(cell % SIDE + u) * 2 / SIDE - 1, (cell / SIDE + v) * 2 / SIDE - 1, 0, 1}; }

// A cell is two triangles of a list.
INLINE vec4 list_corner(u32 vertex) { return in_cell(vertex / 6, 0x32 >> vertex % 6 & 1, 0x2c >> vertex % 6 & 1); }

INLINE void export_vertex(vec4 p, u32 number) {
    export_floats(EXPORT_POSITION, 15, p.x, p.y, p.z, p.w, 1, 0);
    EXPORT_PARAMETER(0, (vec4){number / 255.0f, 0, 0, 0});
}

INLINE void export_primitive(u32 a, u32 b, u32 c, bool null) {
    export_floats(EXPORT_PRIMITIVE, 1, __builtin_bit_cast(float, a | b << 10 | c << 20 | (u32)null << 31), 0, 0, 0, 1, 0);
}

INLINE void allocate(u32 wave, u32 vertices, u32 primitives) {
    if ((wave >> 24 & 15) == 0) __builtin_amdgcn_s_sendmsg(9, vertices | primitives << 12);
}

INLINE void group_barrier(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

INLINE u32 thread_id(u32 wave) { return (wave >> 24 & 15) * __builtin_amdgcn_wavefrontsize() + lane_id(); }
INLINE bool has_vertex(u32 wave) { return lane_id() < (wave & 255); }
INLINE bool has_primitive(u32 wave) { return lane_id() < (wave >> 8 & 255); }

#define LDS(word) (*(volatile __attribute__((address_space(3))) u32 *)(4 * (word)))

// The number is the provoking vertex's.
#define NUMBER_SHADER(name) \
    PIXEL_SHADER(name, u32) { return (vec4){__builtin_amdgcn_interp_mov(2, 0, 0, pixel.primitive_mask), 0, 0, 0}; }

#else
#include "agc.h"

enum {
    GE_MAX_OUTPUT_PER_SUBGROUP = 0x1ff, VGT_GS_ONCHIP_CNTL = 0x291, VGT_ESGS_RING_ITEMSIZE = 0x2ab, VGT_GS_MAX_VERT_OUT = 0x2ce,
    GE_NGG_SUBGRP_CNTL = 0x2d3, VGT_LS_HS_CONFIG = 0x2d6, VGT_TF_PARAM = 0x2db, VGT_GS_INSTANCE_CNT = 0x2e4,
};

// Starts to draw to a new, black target.
static inline AgcImage new_cells(AgcCommands *cb) {
    AgcImage target = agc_image((AgcImage){.format = AGC_RGBA8, .width = SIDE * CELL_PIXELS, .height = SIDE * CELL_PIXELS});
    agc_color_targets(cb, &target, 1);
    agc_viewport(cb, target.width, target.height);
    AGC_CONTEXT(cb, {VGT_GS_ONCHIP_CNTL, 128 | 128 << 11 | 128 << 22}, {GE_MAX_OUTPUT_PER_SUBGROUP, 128}, {VGT_ESGS_RING_ITEMSIZE, 1});
    return target;
}

// Checks a cell's two triangles, near the corners that they do not share.
static inline void check_cell(const AgcImage *target, u32 cell, u32 first, u32 second) {
    u32 x = cell % SIDE * CELL_PIXELS, y = cell / SIDE * CELL_PIXELS;
    CHECK(*(u32 *)agc_texel(target, x + 1, y + 1, 0, 0), first);
    CHECK(*(u32 *)agc_texel(target, x + CELL_PIXELS - 2, y + CELL_PIXELS - 2, 0, 0), second);
}

enum { GEOMETRY_FRONT = 4, HULL_FRONT, GEOMETRY_BACK, HULL_BACK };
int sceAgcFuseShaderHalves(AgcShader *whole, const AgcShader *front, const AgcShader *back, AgcRegister *room);

// Makes a geometry or hull shader of two halves. The back one has all the state but the count of user SGPRs.
static inline AgcShader *fused(u32 front_type, const u32 *front, const u32 *back, AgcProgram p) {
    u32 hull = front_type == HULL_FRONT, rsrc = hull ? 0x10a : 0x8a, front_address = hull ? 0x148 : 0xc8, back_address = rsrc - 2;
    AgcShader *halves[2], *whole = agc_alloc(sizeof *whole);
    for (u32 is_back = 0; is_back < 2; is_back++) {
        AgcShaderFile *f = agc_alloc(sizeof *f);
        AgcShader *s = &f->header;
        *s = (AgcShader){.magic = 0x34333231, .version = 0x18, .type = front_type + 2 * is_back};
        agc_describe_vertex(f, &p);
        AGC_LIST(f->registers, s->register_count, {front_address}, {front_address + 1}, {back_address}, {back_address + 1},
                 {rsrc, agc_rsrc1(&p)}, {rsrc + 1, is_back ? p.lds_bytes / 512 << (hull ? 18 : 19) : agc_rsrc2(&p)});
        AGC_POINT(s->registers, f->registers), AGC_POINT(s->context, f->context), AGC_POINT(s->specials, &f->specials);
        AGC_POINT(s->outputs, f->semantics);
        RETURNS(sceAgcCreateShader(&halves[is_back], f, agc_code(is_back ? back : front)), 0);
    }
    RETURNS(sceAgcFuseShaderHalves(whole, halves[0], halves[1], 0), 0);
    return whole;
}
#endif
