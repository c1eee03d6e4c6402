#include "cells.h"

// Passes each primitive's id to its first vertex through LDS, and culls every third primitive. ITEMSIZE is 4.
ENTRY("amdgpu_gs") culls(uvec2 sgpr_0, u32 sgpr_group, u32 sgpr_wave, uvec4 sgpr_4, u32 sgpr_step, u32 v0, u32 v1, u32 id, uvec2 v3, u32 vertex) {
    init_exec(~0ul);
    allocate(sgpr_wave, sgpr_group >> 12 & 511, sgpr_group >> 22 & 511);
    if (has_primitive(sgpr_wave)) {
        export_primitive((v0 & 0xffff) / 4, (v0 >> 16) / 4, (v1 & 0xffff) / 4, id % 3 == 0);
        LDS((v0 & 0xffff) / 4) = id;
    }
    group_barrier();
    if (has_vertex(sgpr_wave)) export_vertex(list_corner(vertex + vertex / 3 * sgpr_step), LDS(thread_id(sgpr_wave)) + 1);
}
