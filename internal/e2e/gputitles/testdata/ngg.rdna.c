#include "cells.h"

NUMBER_SHADER(number)

// The back half of a geometry program. Each of a point's two invocations makes a cell, of four vertices and two triangles.
// The front half has left the points' ids in LDS, and s[0:1] points to this half's own user data.
ENTRY("amdgpu_gs") makes_cells(CONSTANT u32 *sgpr_bias, u32 sgpr_group, u32 sgpr_wave, u32 v0, u32 v1, u32 id, u32 invocation) {
    enum { CELL = 128, ID = 256 };
    init_exec(~0ul);
    u32 thread = thread_id(sgpr_wave), vertices = sgpr_group >> 12 & 511, primitives = sgpr_group >> 22 & 511;
    allocate(sgpr_wave, vertices, primitives);
    group_barrier();
    if (has_primitive(sgpr_wave)) LDS(CELL + thread) = 2 * LDS(v0 & 0xffff) + (invocation & 127), LDS(ID + thread) = id;
    group_barrier();
    u32 first = thread / 2 * 4 + thread % 2;
    if (thread < primitives) export_primitive(first, first + 1, first + 2, 0);
    if (thread < vertices) export_vertex(in_cell(LDS(CELL + thread / 4), thread & 1, thread >> 1 & 1), *sgpr_bias + LDS(ID + thread / 4));
}
