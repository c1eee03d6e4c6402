// Shows a canvas through VideoOut, in the tiled layout that a console scans out.
#include "canvas.h"
#include <stddef.h>

int sceKernelAllocateMainDirectMemory(size_t, size_t, int, int64_t *), sceKernelMapDirectMemory(void **, size_t, int, int, int64_t, size_t);
int sceKernelCreateEqueue(void **, const char *), sceKernelWaitEqueue(void *, void *, int, int *, uint32_t *);
int sceVideoOutOpen(int, int, int, void *), sceVideoOutAddFlipEvent(void *, int, void *), sceVideoOutSubmitFlip(int, int, int, int64_t);
int sceVideoOutRegisterBuffers2(int, int, int, void *, int, void *, int, void *);
void sceVideoOutSetBufferAttribute2(void *, uint64_t, uint32_t, uint32_t, uint32_t, uint64_t, uint32_t, uint64_t);

enum { TILE = 128, TILE_BYTES = 1 << 16, TILES_ACROSS = WIDTH / TILE, TILES_DOWN = (HEIGHT + TILE - 1) / TILE };
enum { BUFFER_BYTES = TILES_ACROSS * TILES_DOWN * TILE_BYTES, BUFFERS = 2, SYSTEM_USER = 0xff, VSYNC = 1 };
#define RGBA8_SRGB 0x8000000022000000

typedef int32_t four_pixels __attribute__((vector_size(16)));

static struct { void *pixels, *unused[3]; } buffers[BUFFERS];
static void *flips;
static int video;
static uint32_t frame, column_offsets[TILE], row_offsets[TILE];

// Within a tile, each set bit of a coordinate flips some bits of the byte offset.
static void spread(uint32_t offsets[TILE], const uint32_t bits[7]) {
    for (int i = 0; i < TILE; i++)
        for (int bit = 0; bit < 7; bit++) offsets[i] ^= i >> bit & 1 ? bits[bit] : 0;
}

bool display_open(void) {
    spread(column_offsets, (uint32_t[]){0x4, 0x8, 0x80, 0x100, 0x2200, 0x800, 0x8400});
    spread(row_offsets, (uint32_t[]){0x10, 0x20, 0x40, 0x1100, 0x200, 0x400, 0x4800});
    for (int i = 0; i < BUFFERS; i++) {
        int64_t physical;
        if (sceKernelAllocateMainDirectMemory(BUFFER_BYTES, TILE_BYTES, 12, &physical) ||
            sceKernelMapDirectMemory(&buffers[i].pixels, BUFFER_BYTES, 0x33, 0, physical, TILE_BYTES))
            return false;
    }
    uint64_t attribute[10];
    sceVideoOutSetBufferAttribute2(attribute, RGBA8_SRGB, 0, WIDTH, HEIGHT, 0, 0, 0);
    video = sceVideoOutOpen(SYSTEM_USER, 0, 0, 0);
    return sceVideoOutRegisterBuffers2(video, 0, 0, buffers, BUFFERS, attribute, 0, 0) == 0 &&
           sceKernelCreateEqueue(&flips, "flips") == 0 && sceVideoOutAddFlipEvent(flips, video, 0) == 0;
}

void display_show(const struct canvas *canvas) {
    uint64_t event[4];
    int count;
    if (frame > 0) sceKernelWaitEqueue(flips, event, 1, &count, 0);
    char *tile = buffers[frame % BUFFERS].pixels;
    for (int top = 0; top < HEIGHT; top += TILE)
        for (int left = 0; left < WIDTH; left += TILE, tile += TILE_BYTES)
            for (int y = 0; y < TILE && top + y < HEIGHT; y++)
                for (int x = 0; x < TILE; x += 4)
                    *(four_pixels *)(tile + (row_offsets[y] ^ column_offsets[x])) = ((four_pixels *)canvas->rows[top + y])[(left + x) / 4];
    sceVideoOutSubmitFlip(video, frame % BUFFERS, VSYNC, frame);
    frame++;
}
