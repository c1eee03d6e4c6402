// gpu.h on libSceAgc and VideoOut.
#include "gpu.h"
#include "agc.h"

int sceKernelCreateEqueue(void **, const char *), sceKernelWaitEqueue(void *, void *, int, int *, u32 *);
int sceVideoOutOpen(int, int, int, void *), sceVideoOutAddFlipEvent(void *, int, void *);
int sceVideoOutRegisterBuffers2(int, int, int, void *, int, void *, int, void *);
void sceVideoOutSetBufferAttribute2(void *, u64, u32, u32, u32, u64, u32, u64);

enum { SCREENS = 2, SYSTEM_USER = 0xff, VSYNC = 1, COMMAND_BYTES = 1 << 17 };
#define RGBA8_SRGB 0x8000000022000000

struct image { AgcImage colour, depth; AgcSampler sampler; };

#define DECLARE(name, ...) RDNA_CODE name##_vertex[], name##_pixel[];
PROGRAMS(DECLARE)
RDNA_CODE move_compute[];

static struct { AgcShader *vertex, *pixel; enum depth depth; enum blend blend; } programs[PROGRAM_COUNT];
static AgcShader *move;

// The CPU fills one screen's commands while the GPU works on the other's.
static struct { struct image *target; AgcCommands *commands; } screens[SCREENS];
static AgcCommands *cb;
static void *flips;
static int video;
static u64 frame;

static struct image *keep(struct image image) { return memcpy(malloc(sizeof image), &image, sizeof image); }

struct image *gpu_texture(int width, int height, int levels, bool repeats, const u32 *texels) {
    AgcImage image = agc_image((AgcImage){.format = AGC_RGBA8, .width = width, .height = height, .levels = levels});
    for (int level = 0; level < levels; level++, width /= 2, height /= 2)
        for (int y = 0; y < height; y++, texels += width) memcpy(agc_texel(&image, 0, y, 0, level), texels, 4 * width);
    return keep((struct image){image, .sampler = agc_sampler(repeats ? AGC_REPEAT : AGC_CLAMP, levels > 1 ? AGC_TRILINEAR : AGC_BILINEAR, 0)});
}

struct image *gpu_target(int width, int height, bool depth) {
    struct image image = {agc_image((AgcImage){0, AGC_RGBA8, width, height, AGC_TILED_TARGET}), .sampler = agc_sampler(AGC_CLAMP, AGC_BILINEAR, 0)};
    if (depth) image.depth = agc_image((AgcImage){0, AGC_R32_FLOAT, width, height, AGC_TILED_DEPTH});
    return keep(image);
}

struct buffer gpu_buffer(const void *data, size_t bytes) { return (struct buffer){memcpy(gpu_memory(bytes, 0), data, bytes), bytes}; }

struct buffer gpu_temporary(const void *data, size_t bytes) { return (struct buffer){agc_embed(cb, data, bytes), bytes}; }

static void create_shaders(void) {
#define CREATE(name, varyings, ...) \
    programs[PROGRAM_##name] = (__typeof__(*programs)){AGC_SHADER(AGC_VERTEX, name##_vertex, .params = varyings, .user_words = 2), \
                                                       AGC_SHADER(AGC_PIXEL, name##_pixel, .params = varyings), __VA_ARGS__};
    PROGRAMS(CREATE)
    move = AGC_SHADER(AGC_COMPUTE, move_compute, .threads = {64});
}

bool gpu_open(int width, int height) {
    if (sceAgcInit(8)) return false;
    create_shaders();
    struct { void *pixels, *unused[3]; } buffers[SCREENS] = {};
    for (int i = 0; i < SCREENS; i++) {
        screens[i].target = gpu_target(width, height, i == 0), screens[i].commands = agc_commands(COMMAND_BYTES);
        screens[i].target->depth = screens[0].target->depth;
        buffers[i].pixels = screens[i].target->colour.memory;
    }
    u64 attribute[10];
    sceVideoOutSetBufferAttribute2(attribute, RGBA8_SRGB, 0, width, height, 0, 0, 0);
    video = sceVideoOutOpen(SYSTEM_USER, 0, 0, 0);
    return sceVideoOutRegisterBuffers2(video, 0, 0, buffers, SCREENS, attribute, 0, 0) == 0 &&
           sceKernelCreateEqueue(&flips, "flips") == 0 && sceVideoOutAddFlipEvent(flips, video, 0) == 0;
}

struct image *gpu_begin(void) {
    agc_wait(cb = screens[frame % SCREENS].commands);
    sceAgcDcbWaitUntilSafeForRendering(cb, video, frame % SCREENS);
    return screens[frame % SCREENS].target;
}

// Returns the table that every shader's user data points to: see shaders/programs.rdna.cpp.
static void *describe(const struct bindings *b) {
    struct { AgcTexture textures[2]; AgcSampler samplers[2]; AgcBuffer vertices, items; void *frame; } table = {
        .vertices = agc_buffer(b->vertices.data, 16, b->vertices.bytes / 16),
        .items = agc_buffer(b->items.data, 16, b->items.bytes / 16),
        .frame = b->frame.data,
    };
    const struct image *images[] = {b->first, b->second};
    for (int i = 0; i < 2; i++)
        if (images[i]) table.textures[i] = agc_texture(&images[i]->colour), table.samplers[i] = images[i]->sampler;
    return agc_embed(cb, &table, sizeof table);
}

void gpu_move(const struct bindings *b, int groups) {
    void *table = describe(b);
    agc_dispatch(cb, move, &table, sizeof table, groups, 1, 1);
}

void gpu_pass(struct image *target) {
    agc_barrier(cb);
    agc_color_targets(cb, &target->colour, 1);
    agc_depth_target(cb, target->depth.memory ? &target->depth : 0, 0);
    agc_viewport(cb, target->colour.width, target->colour.height);
}

void gpu_draw(enum program id, enum cull cull, const struct bindings *b, int vertices, int instances) {
    static const enum AgcFactor kept[] = {
        [BLEND_OFF] = AGC_ZERO, [BLEND_ADD] = AGC_ONE, [BLEND_FILTER] = AGC_SOURCE_ALPHA, [BLEND_OVER] = AGC_ONE_MINUS_SOURCE_ALPHA};
    enum depth depth = programs[id].depth;
    void *table = describe(b);
    agc_bind_graphics(cb, programs[id].vertex, programs[id].pixel, AGC_TRIANGLES);
    agc_user_data(cb, AGC_VERTEX, &table, sizeof table);
    agc_user_data(cb, AGC_PIXEL, &table, sizeof table);
    agc_depth_test(cb, depth >= DEPTH_LESS_WRITE ? AGC_LESS : AGC_ALWAYS, depth == DEPTH_REPLACE || depth == DEPTH_LESS_WRITE);
    agc_blend(cb, 0, AGC_ONE, kept[programs[id].blend]);
    agc_cull(cb, (enum AgcCull)cull);
    sceAgcDcbSetNumInstances(cb, instances);
    sceAgcDcbDrawIndexAuto(cb, vertices, 0);
}

// Waiting for the flip before keeps the game one frame ahead of the screen, and no more.
void gpu_show(void) {
    u64 event[4];
    int count;
    sceAgcDcbSetFlip(cb, video, frame % SCREENS, VSYNC, frame);
    if (frame++ > 0) sceKernelWaitEqueue(flips, event, 1, &count, 0);
    agc_submit(cb);
}
