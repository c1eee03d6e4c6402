#include "cells.h"

NUMBER_SHADER(number)

// Its only barrier opens the program, and an atomic and a store follow.
VERTEX_SHADER(stores, GLOBAL u32 *) {
    __atomic_fetch_max(&user[6 * CELLS], vertex, __ATOMIC_RELAXED);
    user[vertex] = 3 * vertex + 1;
    EXPORT_PARAMETER(0, (vec4){(vertex / 6 + 1) / 255.0f, 0, 0, 0});
    return list_corner(vertex);
}

// Each vertex leaves its id in memory, and after a second barrier takes the place of the next in its triangle.
ENTRY("amdgpu_gs") exchanges(uvec2 sgpr_0, u32 sgpr_group, u32 sgpr_wave, uvec4 sgpr_4, volatile GLOBAL u32 *sgpr_ids, u32 primitive,
                             uvec4 v1, u32 vertex) {
    init_exec(~0ul);
    bool on = ngg_passthrough(sgpr_group, sgpr_wave, primitive);
    if (on) sgpr_ids[vertex] = vertex;
    group_barrier();
    if (on) export_vertex(list_corner(sgpr_ids[vertex / 3 * 3 + (vertex + 1) % 3]), vertex / 3 + 1);
}
