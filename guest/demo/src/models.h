// The meshes, which are made when the game starts.
#pragma once
#include "gpu.h"
#include "maths.h"

struct vertex {
    vec4 at, normal; // their w are the texture's u and v
    vec4 paint;      // w is how much it glows
};

struct instance {
    vec3 x, y, z, at;
    vec4 tint; // w is the gloss
};

enum { LAND_ROWS = 32 };

struct models {
    struct buffer ship, ring, spire, land;
    struct buffer far_ring, far_spire; // with fewer triangles, for a software rasteriser's sake
    int land_rows[LAND_ROWS + 1]; // where each row's vertices start
};

void make_models(struct models *);
