// NGG programs that are not passthrough: one that culls, and a geometry program in two halves.
#include "cells.h"

RDNA_CODE number[], culls[], stores_points[], makes_cells[];

// A rectangle is the first triangle of each cell.
static void cull(AgcCommands *cb, AgcShader *pixel, enum AgcPrimitive primitive) {
    u32 rectangles = primitive == AGC_RECTANGLES, step = 3 * rectangles;
    AgcImage target = new_cells(cb);
    agc_bind_graphics(cb, AGC_SHADER(AGC_VERTEX, culls, .params = 1, .wave64 = 1, .stages = 0x12010, .lds_bytes = 512), pixel, primitive);
    AGC_CONTEXT(cb, {VGT_ESGS_RING_ITEMSIZE, 4});
    agc_user_data(cb, AGC_VERTEX, &step, sizeof step);
    sceAgcDcbDrawIndexAuto(cb, (6 - step) * CELLS, 0);
    agc_finish(cb);
    for (u32 cell = 0; cell < CELLS; cell++) {
        u32 first = rectangles ? cell : 2 * cell, second = first + !rectangles;
        check_cell(&target, cell, first % 3 ? first + 1 : 0, second % 3 ? second + 1 : 0);
    }
}

// Draws two instances of 16 points, backwards. The large LDS makes groups of several waves.
static void amplify(AgcCommands *cb, AgcShader *pixel) {
    enum { POINTS = 16, BIAS = 100, USER_DATA_ADDR_GS = 0x82, GEOMETRY_WAVE32 = 0x402030 };
    AgcImage target = new_cells(cb);
    AgcProgram p = {.params = 1, .user_words = 1, .stages = GEOMETRY_WAVE32, .lds_bytes = 12 << 10};
    agc_bind_graphics(cb, fused(GEOMETRY_FRONT, stores_points, makes_cells, p), pixel, AGC_POINTS);
    AGC_CONTEXT(cb, {VGT_GS_MAX_VERT_OUT, 4}, {GE_NGG_SUBGRP_CNTL, 2}, {VGT_GS_INSTANCE_CNT, 1 | 2 << 2},
                {VGT_GS_ONCHIP_CNTL, 16 | 16 << 11 | 32 << 22});
    u32 *bias = agc_copy(&(u32){BIAS}, 4);
    sceAgcCbSetShRegisterRangeDirect(cb, USER_DATA_ADDR_GS, (u32 *)&bias, 2);
    agc_user_data(cb, AGC_VERTEX, &(u32){POINTS}, 4);
    u16 *indices = agc_alloc(2 * POINTS);
    for (u32 i = 0; i < POINTS; i++) indices[i] = POINTS - 1 - i;
    sceAgcDcbSetIndexSize(cb, AGC_INDEX16, 0);
    sceAgcDcbSetNumInstances(cb, 2);
    sceAgcDcbDrawIndex(cb, POINTS, indices, 0);
    agc_finish(cb);
    for (u32 cell = 0; cell < CELLS; cell++) {
        u32 want = BIAS + POINTS - 1 - cell / 2 % POINTS;
        check_cell(&target, cell, want, want);
    }
}

int main(void) {
    AgcCommands *cb = agc_start();
    AgcShader *pixel = AGC_SHADER(AGC_PIXEL, number, .params = 1, .flat = 1);
    cull(cb, pixel, AGC_TRIANGLES);
    cull(cb, pixel, AGC_RECTANGLES);
    amplify(cb, pixel);
    return verdict();
}
