#include "rdna.h"

VERTEX_SHADER(lower_half, u32) { return (vec4){2.0f * (vertex >> 1) - 1, vertex & 1, 0, 1}; }

PIXEL_SHADER(orange, u32) { return (vec4){1, 0.6f, 0.2f, 1}; }
