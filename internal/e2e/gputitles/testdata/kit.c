// Uses each of the kit's ways to write a shader, and its helpers for dispatches and draws.
#include "agc.h"

RDNA_CODE from_assembly[], from_c[], from_ir[], corners[], textured[];

static void dispatch(AgcCommands *cb) {
    enum { THREADS = 64, GROUPS = 3, ALL = THREADS * GROUPS };
    static const u32 primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
    u32 *out = agc_alloc(4 * ALL);
    AgcBuffer buffer = agc_raw_buffer(out, 4 * ALL);
    AgcShader *steps[] = {
        AGC_SHADER(AGC_COMPUTE, from_assembly, .threads = {THREADS}, .user_words = 4),
        AGC_SHADER(AGC_COMPUTE, from_c, .threads = {THREADS}, .lds_bytes = 4 * THREADS),
        AGC_SHADER(AGC_COMPUTE, from_ir, .threads = {THREADS}, .user_words = 4, .wave64 = 1),
    };
    for (u32 i = 0; i < AGC_COUNT(steps); i++) {
        agc_dispatch(cb, steps[i], &buffer, sizeof buffer, GROUPS, 1, 1);
        agc_barrier(cb);
    }
    agc_finish(cb);
    for (u32 i = 0; i < ALL; i++) CHECK(out[i], (i ^ (THREADS - 1)) * primes[i % 8] + 1000);
}

// Covers the left half of a target with a texture's second level, tinted by the instance and added to what is there.
static void draw(AgcCommands *cb) {
    enum { SIZE = 64 };
    AgcImage target = agc_image((AgcImage){.format = AGC_RGBA8, .width = SIZE, .height = SIZE});
    AgcImage depth = agc_image((AgcImage){.format = AGC_R32_FLOAT, .width = SIZE, .height = SIZE, .tiling = AGC_TILED_DEPTH});
    AgcImage texture = agc_image((AgcImage){.format = AGC_RGBA8, .width = 2 * SIZE, .height = 2 * SIZE, .levels = 3});
    for (u32 y = 0; y < SIZE; y++)
        for (u32 x = 0; x < SIZE; x++) {
            *(u32 *)agc_texel(&texture, x, y, 0, 1) = x | y << 8 | 0xff0000;
            *(u32 *)agc_texel(&target, x, y, 0, 0) = 0x40000010;
        }
    struct { AgcTexture texture; AgcSampler sampler; } material = {agc_texture(&texture), agc_sampler(AGC_CLAMP, AGC_NEAREST, 0)};
    agc_fill(cb, depth.memory, agc_float_bits(0.5f), agc_slice_bytes(&depth, 0));
    agc_barrier(cb);
    agc_color_targets(cb, &target, 1);
    agc_depth_target(cb, &depth, 0);
    agc_viewport(cb, SIZE, SIZE);
    agc_depth_test(cb, AGC_LESS, 0);
    agc_blend(cb, 0, AGC_ONE, AGC_ONE);
    agc_cull(cb, AGC_CULL_BACK);
    agc_bind_graphics(cb, AGC_SHADER(AGC_VERTEX, corners, .params = 1), AGC_SHADER(AGC_PIXEL, textured, .params = 1), AGC_STRIP);
    agc_user_data(cb, AGC_PIXEL, &material, sizeof material);
    sceAgcDcbSetNumInstances(cb, 2);
    sceAgcDcbDrawIndexAuto(cb, 4, 0);
    agc_finish(cb);
    for (u32 y = 0; y < SIZE; y += 7)
        for (u32 x = 0; x < SIZE; x += 5)
            CHECK(*(u32 *)agc_texel(&target, x, y, 0, 0), 0x40000010 + (x < SIZE / 2 ? 2 * (x | y << 8) | 0x330000 : 0));
}

int main(int argc, char **argv) {
    AgcCommands *cb = agc_start();
    dispatch(cb);
    draw(cb);
    return verdict();
}
