// All that the game asks of a GPU. Every image is RGBA8.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum depth { DEPTH_OFF, DEPTH_REPLACE, DEPTH_LESS_WRITE, DEPTH_LESS };
enum blend {
    BLEND_OFF,
    BLEND_ADD,    // source + destination
    BLEND_FILTER, // source + destination * source alpha
    BLEND_OVER,   // source + destination * (1 - source alpha)
};
enum cull { CULL_NONE, CULL_FRONT, CULL_BACK }; // front faces are anticlockwise on the screen

// Each is shaders/NAME.glsl, with the number of vec4s that its vertices pass on.
#define PROGRAMS(X) \
    X(sky, 1, DEPTH_REPLACE, BLEND_OFF) \
    X(sea, 2, DEPTH_REPLACE, BLEND_OFF) \
    X(solid, 3, DEPTH_LESS_WRITE, BLEND_OFF) \
    X(spark, 2, DEPTH_LESS, BLEND_ADD) \
    X(bright, 1, DEPTH_OFF, BLEND_OFF) \
    X(blur, 1, DEPTH_OFF, BLEND_OFF) \
    X(shafts, 1, DEPTH_OFF, BLEND_OFF) \
    X(glow, 1, DEPTH_OFF, BLEND_FILTER) \
    X(glyph, 2, DEPTH_OFF, BLEND_OVER)

#define PROGRAM_ID(name, ...) PROGRAM_##name,
enum program { PROGRAMS(PROGRAM_ID) PROGRAM_COUNT };

struct image;
struct buffer { void *data; size_t bytes; }; // of vec4s

// What shaders/common.glsl calls frame, vertices, items, first and second.
struct bindings {
    struct buffer frame, vertices, items;
    struct image *first, *second;
};

// Returns false if the display cannot show that size.
bool gpu_open(int width, int height);
// The texels are each level's rows in turn, largest first. Sampling is trilinear.
struct image *gpu_texture(int width, int height, int levels, bool repeats, const uint32_t *texels);
// An image to draw to, with a 32-bit depth buffer if asked. Sampling is bilinear and clamped.
struct image *gpu_target(int width, int height, bool depth);
struct buffer gpu_buffer(const void *data, size_t bytes);

// Starts a frame, and returns the target that will be shown. It has a depth buffer.
struct image *gpu_begin(void);
// A buffer that lasts for this frame.
struct buffer gpu_temporary(const void *data, size_t bytes);
// Runs shaders/move.glsl, in groups of 64.
void gpu_move(const struct bindings *, int groups);
// Sends draws to a target, which keeps what it holds. They see all that was drawn or computed before.
void gpu_pass(struct image *target);
// Draws a list of triangles.
void gpu_draw(enum program, enum cull, const struct bindings *, int vertices, int instances);
void gpu_show(void);
