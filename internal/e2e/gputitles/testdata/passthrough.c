// NGG passthrough programs with a barrier that orders nothing, and with one that orders memory.
#include "cells.h"

RDNA_CODE number[], stores[], exchanges[];

static AgcImage draw(AgcCommands *cb, const u32 *program, u32 *memory) {
    AgcImage target = new_cells(cb);
    AgcShader *vertex = agc_shader((AgcProgram){.type = AGC_VERTEX, .code = agc_code(program), .params = 1, .stages = 0x02402000});
    agc_bind_graphics(cb, vertex, AGC_SHADER(AGC_PIXEL, number, .params = 1, .flat = 1), AGC_TRIANGLES);
    agc_user_data(cb, AGC_VERTEX, &memory, sizeof memory);
    sceAgcDcbDrawIndexAuto(cb, 6 * CELLS, 0);
    agc_finish(cb);
    return target;
}

int main(void) {
    AgcCommands *cb = agc_start();
    u32 *stored = agc_alloc(4 * (6 * CELLS + 1));
    AgcImage target = draw(cb, stores, stored);
    for (u32 cell = 0; cell < CELLS; cell++) check_cell(&target, cell, cell + 1, cell + 1);
    for (u32 vertex = 0; vertex < 6 * CELLS; vertex++) CHECK(stored[vertex], 3 * vertex + 1);
    CHECK(stored[6 * CELLS], 6 * CELLS - 1);

    target = draw(cb, exchanges, agc_alloc(4 * 6 * CELLS));
    for (u32 cell = 0; cell < CELLS; cell++) check_cell(&target, cell, 2 * cell + 1, 2 * cell + 2);
    return verdict();
}
