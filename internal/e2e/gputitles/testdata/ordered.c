// Calls a routine of the driver's table at 0xF_E0040000, and then packs a list in order with ds_ordered_count.
#include "agc.h"
#include "random.h"

RDNA_CODE compact32[], compact64[];

enum { ACROSS = 5, DOWN = 3, GROUP = 128, ALL = ACROSS * DOWN * GROUP, COUNTERS = 8 };

static void compact(AgcCommands *cb, const AgcShader *shader, u32 wave, u32 start) {
    u32 in[ALL], sums[3] = {start, start, start}, *counters = agc_alloc(8);
    struct { u32 number, wave_before; } *out = agc_alloc(8 * (start + ALL));
    for (u32 i = 0; i < ALL; i++) in[i] = random32();
    u32 *copy = agc_copy(in, sizeof in);
    struct { AgcBuffer in, out; u32 across; } user = {agc_buffer(copy, 4, ALL), agc_buffer(out, 8, start + ALL), ACROSS};
    agc_dma(cb, AGC_DMA_GDS, COUNTERS, AGC_DMA_VALUE, start, 20);
    agc_dispatch(cb, shader, &user, sizeof user, ACROSS, DOWN, 1);
    agc_barrier(cb);
    agc_dma(cb, AGC_DMA_MEMORY, (u64)counters, AGC_DMA_GDS, COUNTERS, 8);
    agc_finish(cb);

    u32 next = start;
    for (u32 i = 0; i < ALL && checks_failed < 10; i++)
        if (in[i] % 2) {
            CHECK(out[next].number, in[i]);
            CHECK(out[next++].wave_before, i < wave ? start : (i / wave - 1) * wave);
        }
    for (u32 i = 0; i < ALL; i++)
        if (i % wave < 3) CHECK(copy[i], sums[i % wave]), sums[i % wave] += in[i];
    CHECK(counters[0], next);
    CHECK(counters[1], ALL - wave);
}

int main(int argc, char **argv) {
    AgcCommands *cb = agc_start();
    for (u32 wave = 32; wave <= 64; wave *= 2) {
        AgcShader *shader = AGC_SHADER(AGC_COMPUTE, wave == 32 ? compact32 : compact64, .threads = {GROUP}, .user_words = 9, .wave64 = wave == 64);
        compact(cb, shader, wave, 0);
        compact(cb, shader, wave, 100); // the order starts again with each dispatch
    }
    return verdict();
}
