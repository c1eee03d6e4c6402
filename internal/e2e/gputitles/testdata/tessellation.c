// Tessellates a quad in each cell, through rings that hold only a few patches at a time.
#include "cells.h"

RDNA_CODE number[], stores_ids[], makes_corners[], evaluates[];

int sceAgcDriverSetTFRing(void *, u32 bytes), sceAgcDriverGetTFRing(void **, u32 *bytes);
int sceAgcDriverSetHsOffchipParam(u16 granularity, u16 buffering), sceAgcDriverGetHsOffchipParam(u16 *, u16 *);

enum { BUFFERS = 4, GRANULARITY = 3, BUFFER_BYTES = 4 << 10, PATCHES_IN_GROUP = 7 };

static void draw(AgcCommands *cb) {
    enum { HULL_WAVE32 = 0x200105, DOMAIN_PASSTHROUGH_WAVE32 = 0x02402008, QUADS = 2, CLOCKWISE = 2 << 5 };
    void *factors;
    u32 factor_bytes, *seen = agc_alloc(4 * CELLS);
    RETURNS(sceAgcDriverGetTFRing(&factors, &factor_bytes), 0);
    AgcBuffer offchip = agc_raw_buffer(agc_alloc(BUFFERS * BUFFER_BYTES), BUFFERS * BUFFER_BYTES);
    AgcImage target = new_cells(cb);
    AgcShader *hull = fused(HULL_FRONT, stores_ids, makes_corners, (AgcProgram){.user_words = 8, .stages = HULL_WAVE32, .lds_bytes = 512});
    AgcShader *domain = AGC_SHADER(AGC_VERTEX, evaluates, .params = 1, .stages = DOMAIN_PASSTHROUGH_WAVE32);
    AgcShader *pixel = AGC_SHADER(AGC_PIXEL, number, .params = 1, .flat = 1);
    AgcRegister context[34], config[3];
    agc_bind(cb, hull);
    agc_bind_graphics(cb, domain, pixel, AGC_PATCHES);
    RETURNS(sceAgcLinkShaders(context, config, hull, domain, pixel, AGC_PATCHES), 0);
    agc_set_context(cb, context, AGC_COUNT(context));
    AGC_CONTEXT(cb, {VGT_LS_HS_CONFIG, PATCHES_IN_GROUP | 1 << 8 | 4 << 14}, {VGT_TF_PARAM, QUADS | CLOCKWISE});
    struct { AgcBuffer offchip, factors; } hull_data = {offchip, agc_raw_buffer(factors, factor_bytes)};
    struct { AgcBuffer offchip; u32 *seen; } domain_data = {offchip, seen};
    agc_user_data(cb, AGC_HULL, &hull_data, sizeof hull_data);
    agc_user_data(cb, AGC_VERTEX, &domain_data, sizeof domain_data);
    sceAgcDcbDrawIndexAuto(cb, CELLS, 0);
    agc_finish(cb);
    for (u32 cell = 0; cell < CELLS; cell++) {
        u32 factor = cell % 5, points = 0; // a factor of 0 culls the patch
        for (u32 row = 0; factor && row <= factor; row++) points |= ((2 << factor) - 1) << 5 * row;
        CHECK(seen[cell], points);
        check_cell(&target, cell, factor ? cell + 1 : 0, factor ? cell + 1 : 0);
    }
}

int main(void) {
    AgcCommands *cb = agc_start();
    u16 granularity, buffering;
    RETURNS(sceAgcDriverSetHsOffchipParam(GRANULARITY, BUFFERS - 1), 0);
    RETURNS(sceAgcDriverGetHsOffchipParam(&granularity, &buffering), 0);
    CHECK(granularity, GRANULARITY);
    CHECK(buffering, BUFFERS - 1);
    draw(cb); // with the driver's own ring of factors
    RETURNS(sceAgcDriverSetTFRing(agc_alloc(256), 256), 0);
    draw(cb);
    return verdict();
}
