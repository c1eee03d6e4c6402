// Smooth-edged shapes drawn by the CPU, eight pixels at a time. Colours run from 0 to 1.
#pragma once
#include "maths.h"
#include <stdbool.h>

enum { WIDTH = 1920, HEIGHT = 1080, LANES = 8 };

typedef float floats __attribute__((ext_vector_type(LANES)));
typedef int32_t ints __attribute__((ext_vector_type(LANES)));
#define LANE ((floats){0, 1, 2, 3, 4, 5, 6, 7})

struct canvas { ints rows[HEIGHT][WIDTH / LANES]; }; // red in the low byte
struct colours { floats r, g, b; };
struct point { float x, y; };

static inline floats clamp_lanes(floats v, float low, float high) {
    return __builtin_ia32_minps256(__builtin_ia32_maxps256(v, (floats)low), (floats)high);
}

static inline struct colours unpack(ints p) {
    const float unit = 1.0f / 255;
    return (struct colours){__builtin_convertvector(p & 255, floats) * unit, __builtin_convertvector(p >> 8 & 255, floats) * unit,
                            __builtin_convertvector(p >> 16 & 255, floats) * unit};
}

static inline ints to_bytes(floats v) { return __builtin_convertvector(clamp_lanes(v, 0, 1) * 255 + 0.5f, ints); }
static inline ints pack(struct colours c) { return to_bytes(c.r) | to_bytes(c.g) << 8 | to_bytes(c.b) << 16 | (int32_t)0xff000000; }

// Fills a triangle whose colour runs from one at its top to another at its bottom.
void fill_triangle(struct canvas *, const struct point[3], vec3 top, vec3 bottom, float opacity);
// Adds a ring of light; with radius 0, a spot. Its light reaches as far as spread from the circle.
void add_glow(struct canvas *, struct point centre, float radius, float spread, vec3 colour);
// Writes capitals and digits in dots of a size. Align is 0 for left, 0.5 for centred and 1 for right.
void write_text(struct canvas *, struct point at, float align, int size, vec3 colour, const char *text);

bool display_open(void);
// Flips the canvas, once the previous flip is done.
void display_show(const struct canvas *);
