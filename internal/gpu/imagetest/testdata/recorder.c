// The demo's gpu.h, which prints each call as a line of JSON instead of drawing. See demo_test.go.
#include "gpu.h"

int printf(const char *, ...);
void *malloc(size_t), *memcpy(void *, const void *, size_t), exit(int);

#define NAME(name, varyings, ...) {#name, __VA_ARGS__},
static const struct { const char *name; enum depth depth; enum blend blend; } programs[] = {PROGRAMS(NAME)};

static struct image *screen;

// Ends a line with the bytes in hex.
static void print_bytes(const void *data, size_t size) {
    const uint8_t *bytes = data;
    char *text = malloc(2 * size + 1);
    for (size_t i = 0; i < 2 * size; i++) text[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    text[2 * size] = 0;
    printf("\"Hex\":\"%s\"}\n", text);
}

static struct image *image(int width, int height, int levels, bool repeats, bool depth, const void *texels, size_t size) {
    struct image *id = malloc(1);
    printf("{\"Call\":\"image\",\"ID\":%lu,\"Width\":%d,\"Height\":%d,\"Levels\":%d,\"Repeats\":%d,\"Depth\":%d,", id, width, height, levels, repeats, depth);
    print_bytes(texels, size);
    return id;
}

struct image *gpu_texture(int width, int height, int levels, bool repeats, const uint32_t *texels) {
    size_t size = 0;
    for (int level = 0; level < levels; level++) size += 4 * (width >> level) * (height >> level);
    return image(width, height, levels, repeats, false, texels, size);
}

struct image *gpu_target(int width, int height, bool depth) { return image(width, height, 1, false, depth, 0, 0); }

bool gpu_open(int width, int height) { return screen = gpu_target(width, height, true); }

struct buffer gpu_buffer(const void *data, size_t bytes) {
    struct buffer b = {memcpy(malloc(bytes + 1), data, bytes), bytes};
    printf("{\"Call\":\"buffer\",\"ID\":%lu,", b.data);
    print_bytes(data, bytes);
    return b;
}

struct buffer gpu_temporary(const void *data, size_t bytes) { return gpu_buffer(data, bytes); }

struct image *gpu_begin(void) { return screen; }

static void print_bindings(const struct bindings *b) {
    printf("\"Buffers\":[[%lu,%lu],[%lu,%lu],[%lu,%lu]],\"Images\":[%lu,%lu]}\n",
           b->frame.data, b->frame.bytes, b->vertices.data, b->vertices.bytes, b->items.data, b->items.bytes, b->first, b->second);
}

void gpu_move(const struct bindings *b, int groups) {
    printf("{\"Call\":\"move\",\"Count\":%d,", groups);
    print_bindings(b);
}

void gpu_pass(struct image *target) { printf("{\"Call\":\"pass\",\"ID\":%lu}\n", target); }

void gpu_draw(enum program id, enum cull cull, const struct bindings *b, int vertices, int instances) {
    printf("{\"Call\":\"draw\",\"Program\":\"%s\",\"Depth\":%d,\"Blend\":%d,\"Cull\":%d,\"Count\":%d,\"Instances\":%d,",
           programs[id].name, programs[id].depth, programs[id].blend, cull, vertices, instances);
    print_bindings(b);
}

void gpu_show(void) {
    static int frames;
    printf("{\"Call\":\"show\",\"ID\":%lu}\n", screen);
    if (++frames == FRAMES) exit(0);
}
