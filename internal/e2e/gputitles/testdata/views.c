// Looks at the same memory in several ways within a frame, and clears targets through their metadata.
#include "agc.h"

RDNA_CODE copy_image[], fill_buffer[], copy_buffer[], read_samples[], band[], red[];

#define R8_UINT ((AgcFormat){5, 1, 1, 4})
#define FMASK8_S4_F4 ((AgcFormat){161, 1})

enum { RED = 0xff0000ff, HTILE_BYTES = 2 << 15, METADATA_BYTES = 4 << 10 };
enum { FAST_CLEAR = 1 << 13, COMPRESSION = 1 << 14, DCC_ENABLE = 1 << 28, TILE_SURFACE_ENABLE = 1 << 29 };

static AgcCommands *cb;
static AgcShader *copier, *filler, *vertex, *pixel;

static AgcImage as(AgcImage i, AgcFormat format) { return i.format = format, i; }

static AgcImage linear_like(AgcImage i, AgcFormat format) { return agc_image((AgcImage){.format = format, .width = i.width, .height = i.height}); }

static u32 *texel(const AgcImage *i, u32 x, u32 y) { return agc_texel(i, x, y, 0, 0); }

static void copy(AgcTexture from, AgcImage to) {
    AgcTexture both[] = {from, agc_texture(&to)};
    agc_dispatch(cb, copier, both, sizeof both, to.width / 8, to.height / 4, 1);
    agc_barrier(cb);
}

// Returns a linear image that will have the texels as they are at this point of the frame.
static AgcImage snapshot(AgcImage from, AgcFormat format) {
    AgcImage to = linear_like(from, format);
    copy(agc_texture(&from), to);
    return to;
}

static void fill_by_shader(void *at, u32 value, u32 bytes) {
    struct { AgcBuffer to; u32 value; } job = {agc_raw_buffer(at, bytes), value};
    agc_dispatch(cb, filler, &job, sizeof job, bytes / 256, 1, 1);
    agc_barrier(cb);
}

static void draw_band(float right, float depth) {
    float user[] = {right, depth};
    agc_bind_graphics(cb, vertex, pixel, AGC_STRIP);
    agc_user_data(cb, AGC_VERTEX, user, sizeof user);
    sceAgcDcbDrawIndexAuto(cb, 4, 0);
    agc_barrier(cb);
}

static void depth_as_storage(void) {
    enum { W = 960, H = 540, STENCIL_REPLACE = 3, STENCIL_ENABLE = 1, Z_ENABLE = 2, Z_WRITE = 4 };
    enum { PACKED = 0x3c0 | 0x380 << 11 | 0x200u << 22 }; // 1, 0.5 and 2 in 11, 11 and 10 bits
    AgcImage depth = agc_image((AgcImage){.format = AGC_R32_FLOAT, .width = W, .height = H, .tiling = AGC_TILED_DEPTH});
    AgcImage stencil = agc_image((AgcImage){.format = R8_UINT, .width = W, .height = H, .tiling = AGC_TILED_DEPTH});
    AgcImage color = linear_like(depth, AGC_RGBA8), steps = linear_like(depth, AGC_R32_FLOAT), light = linear_like(depth, AGC_RGBA16_FLOAT);
    for (u32 y = 0; y < H; y++)
        for (u32 x = 0; x < W; x++) {
            *texel(&steps, x, y) = agc_float_bits(y < H / 2 ? 0.25f : 0.75f);
            *(u64 *)texel(&light, x, y) = x < W / 2 ? 0x400038003c00 : 0;
        }
    void *htile = agc_alloc(HTILE_BYTES);
    u32 *words = agc_alloc(4 * 64);

    // HTILE clears both planes, and a draw changes the left quarter.
    agc_fill(cb, htile, 0xfffc00f0, HTILE_BYTES);
    agc_barrier(cb);
    agc_color_targets(cb, 0, 0);
    agc_depth_target(cb, &depth, &stencil);
    agc_viewport(cb, W, H);
    AGC_CONTEXT(cb, {DB_Z_INFO, agc_z_info(&depth) | TILE_SURFACE_ENABLE}, {DB_HTILE_DATA_BASE, agc_base(htile)},
                {DB_DEPTH_CLEAR, agc_float_bits(1)}, {DB_STENCIL_CLEAR, 0x21}, {DB_STENCIL_CONTROL, STENCIL_REPLACE << 4},
                {DB_STENCILREFMASK, 0xffff07}, {DB_DEPTH_CONTROL, STENCIL_ENABLE | Z_ENABLE | Z_WRITE | AGC_LESS << 4 | AGC_ALWAYS << 8});
    draw_band(0.25f, 0.5f);
    AgcImage drawn = snapshot(depth, AGC_R32_FLOAT), marked = snapshot(stencil, AGC_R32_UINT);

    // A shader stores depths, which the next draw is tested against.
    copy(agc_texture(&steps), depth);
    agc_color_targets(cb, &color, 1);
    agc_depth_test(cb, AGC_LESS, 1);
    draw_band(1, 0.5f);
    AgcImage tested = snapshot(as(depth, AGC_R32_UINT), AGC_R32_UINT);

    // The memory is reused for colour, and read as integers, as a buffer and by the CPU.
    copy(agc_texture(&light), as(depth, AGC_R11G11B10_FLOAT));
    AgcImage packed = snapshot(as(depth, AGC_R32_UINT), AGC_R32_UINT);
    AgcBuffer buffers[] = {agc_raw_buffer(depth.memory, 4 * 64), agc_raw_buffer(words, 4 * 64)};
    agc_dispatch(cb, AGC_SHADER(AGC_COMPUTE, copy_buffer, .threads = {64}), buffers, sizeof buffers, 1, 1, 1);
    agc_barrier(cb);
    fill_by_shader(depth.memory, 77, 256); // the first 8x8 texels
    AgcImage patched = snapshot(as(depth, AGC_R32_UINT), AGC_R32_UINT);
    agc_finish(cb);

    for (u32 y = 3; y < H; y += 67)
        for (u32 x = 1; x < W; x += 87) {
            CHECK(*texel(&drawn, x, y), agc_float_bits(x < W / 4 ? 0.5f : 1));
            CHECK(*texel(&marked, x, y), x < W / 4 ? 7 : 0x21);
            CHECK(*texel(&color, x, y), y < H / 2 ? 0 : RED);
            CHECK(*texel(&tested, x, y), agc_float_bits(y < H / 2 ? 0.25f : 0.5f));
            CHECK(*texel(&packed, x, y), x < W / 2 ? PACKED : 0);
            CHECK(*texel(&patched, x, y), x < 8 && y < 8 ? 77 : x < W / 2 ? PACKED : 0);
        }
    CHECK(words[63], PACKED);
    CHECK(((u32 *)depth.memory)[64], PACKED);
    CHECK(*(u8 *)stencil.memory, 7);
    agc_depth_target(cb, 0, 0);
    agc_depth_test(cb, AGC_ALWAYS, 0);
}

static AgcImage small_target(u32 samples) {
    AgcImage i = agc_image((AgcImage){
        .format = AGC_RGBA8, .width = 64, .height = 64, .tiling = AGC_TILED_TARGET, .samples = samples, .type = samples > 1 ? AGC_2D_MSAA : AGC_2D});
    agc_color_targets(cb, &i, 1);
    agc_viewport(cb, i.width, i.height);
    return i;
}

static void dcc_clears(void) {
    enum { COMPRESSION_ENABLE = 1 << 21, BLUE = 0xffff0000 };
    AgcImage target = small_target(1);
    void *dcc = agc_alloc(1 << 16);
    AGC_CONTEXT(cb, {CB_COLOR_INFO, agc_color_info(&target) | DCC_ENABLE}, {CB_COLOR_DCC_BASE, agc_base(dcc)}, {CB_COLOR_CLEAR_WORD, BLUE});
    fill_by_shader(dcc, 0x20202020, METADATA_BYTES);
    draw_band(0.5f, 0);
    draw_band(0.25f, 0); // must not clear again
    AgcImage drawn = snapshot(target, AGC_RGBA8), white = linear_like(target, AGC_RGBA8);

    // A texture sees a clear that no draw has followed.
    agc_fill(cb, dcc, 0x80808080, METADATA_BYTES);
    agc_barrier(cb);
    AgcTexture compressed = agc_texture(&target);
    compressed.words[6] = COMPRESSION_ENABLE | agc_base(dcc) << 24, compressed.words[7] = (u64)dcc >> 16;
    copy(compressed, white);
    agc_finish(cb);
    for (u32 x = 0; x < 64; x += 9) {
        CHECK(*texel(&drawn, x, x), x < 32 ? RED : BLUE);
        CHECK(*texel(&white, x, x), 0x00ffffff);
    }
}

static void cmask_clear(void) {
    enum { COPY = 0xcc << 16, NORMAL = 1 << 4, ELIMINATE_FAST_CLEAR = 2 << 4, GREEN = 0xff00ff00 };
    AgcImage target = small_target(1);
    void *cmask = agc_alloc(1 << 16);
    agc_fill(cb, cmask, 0, METADATA_BYTES);
    agc_barrier(cb);
    AGC_CONTEXT(cb, {CB_COLOR_INFO, agc_color_info(&target) | FAST_CLEAR}, {CB_COLOR_CMASK, agc_base(cmask)}, {CB_COLOR_CLEAR_WORD, GREEN},
                {CB_COLOR_CONTROL, COPY | ELIMINATE_FAST_CLEAR});
    draw_band(1, 0);
    AGC_CONTEXT(cb, {CB_COLOR_CONTROL, COPY | NORMAL});
    agc_finish(cb);

    // The CPU's write comes after the clear, and the GPU sees both.
    *(u32 *)target.memory = 0x01020304;
    AgcImage seen = snapshot(target, AGC_RGBA8);
    agc_finish(cb);
    CHECK(*texel(&seen, 0, 0), 0x01020304);
    CHECK(*texel(&seen, 1, 0), GREEN);
    CHECK(*texel(&seen, 63, 63), GREEN);
}

static void fmask_reads(void) {
    enum { GREY = 0xff404040 };
    AgcImage target = small_target(4);
    AgcImage fmask = agc_image((AgcImage){.format = FMASK8_S4_F4, .width = 64, .height = 64, .tiling = AGC_TILED_DEPTH});
    void *cmask = agc_alloc(1 << 16);
    u32 *reds = agc_alloc(4 * 64);
    agc_fill(cb, cmask, 0, METADATA_BYTES);
    agc_barrier(cb);
    AGC_CONTEXT(cb, {CB_COLOR_INFO, agc_color_info(&target) | FAST_CLEAR | COMPRESSION}, {CB_COLOR_CMASK, agc_base(cmask)},
                {CB_COLOR_FMASK, agc_base(fmask.memory)}, {CB_COLOR_CLEAR_WORD, GREY}, {PA_SC_AA_CONFIG, 2 | 2 << 20});
    draw_band(8.5f / 64, 0);
    AgcTexture both[] = {agc_texture(&target), agc_texture(&fmask)}, *table = agc_copy(both, sizeof both);
    struct { AgcTexture *color, *fmask; AgcBuffer to; } job = {table, table + 1, agc_raw_buffer(reds, 4 * 64)};
    agc_dispatch(cb, AGC_SHADER(AGC_COMPUTE, read_samples, .threads = {64}), &job, sizeof job, 1, 1, 1);
    agc_finish(cb);
    // Of the standard four samples, 0 and 2 lie in a pixel's left half.
    for (u32 i = 0; i < 64; i++) CHECK(reds[i], i / 4 < 8 || (i / 4 == 8 && i % 2 == 0) ? 0xff : 0x40);
}

int main(void) {
    cb = agc_start();
    copier = AGC_SHADER(AGC_COMPUTE, copy_image, .threads = {8, 4}), filler = AGC_SHADER(AGC_COMPUTE, fill_buffer, .threads = {64});
    vertex = AGC_SHADER(AGC_VERTEX, band), pixel = AGC_SHADER(AGC_PIXEL, red);
    depth_as_storage();
    dcc_clears();
    cmask_clear();
    fmask_reads();
    return verdict();
}
