#include "cells.h"

NUMBER_SHADER(number)

// The back half of a hull program. A patch comes in as one vertex, whose id is a cell, and goes
// out as the cell's four corners. All six of its factors are the cell's number modulo 5.
ENTRY("amdgpu_hs") makes_corners(uvec2 sgpr_0, u32 sgpr_offchip, u32 sgpr_wave, u32 sgpr_factors, uvec3 sgpr_5, Buffer sgpr_offchip_ring,
                                 Buffer sgpr_factor_ring, u32 id, u32 ids) {
    init_exec(~0ul);
    group_barrier();
    if (!has_primitive(sgpr_wave)) return;
    u32 patch = ids & 255, point = ids >> 8 & 31, cell = LDS(patch);
    vec4 corner = in_cell(cell, point & 1, point >> 1);
    for (u32 axis = 0; axis < 2; axis++) {
        float x = corner[axis];
        buffer_store(__builtin_bit_cast(u32, x), sgpr_offchip_ring, 32 * patch + 8 * point + 4 * axis, sgpr_offchip, 0);
    }
    for (u32 i = 0; point == 0 && i < 6; i++) buffer_store(__builtin_bit_cast(u32, (float)(cell % 5)), sgpr_factor_ring, 24 * patch + 4 * i, sgpr_factors, 0);
}

// The domain program, in passthrough. It also sets a bit for each point that it is given.
ENTRY("amdgpu_gs") evaluates(uvec2 sgpr_0, u32 sgpr_group, u32 sgpr_wave, u32 sgpr_offchip, uvec3 sgpr_5, Buffer sgpr_offchip_ring,
                             GLOBAL u32 *sgpr_seen, u32 primitive, uvec4 v1, float u, float v, u32 patch, u32 id) {
    init_exec(~0ul);
    if (!ngg_passthrough(sgpr_group, sgpr_wave, primitive)) return;
    vec4 p = {0, 0, 0, 1};
    for (u32 point = 0; point < 4; point++)
        for (u32 axis = 0; axis < 2; axis++) {
            u32 bits = buffer_load(sgpr_offchip_ring, 32 * patch + 8 * point + 4 * axis, sgpr_offchip, 0);
            p[axis] += __builtin_bit_cast(float, bits) * (point & 1 ? u : 1 - u) * (point & 2 ? v : 1 - v);
        }
    float factor = id % 5;
    __atomic_fetch_or(&sgpr_seen[id], 1 << ((u32)(u * factor + 0.5f) + 5 * (u32)(v * factor + 0.5f)), __ATOMIC_RELAXED);
    export_vertex(p, id + 1);
}
