#include "rdna.h"

vec4 image_load_sample(u32 mask, u32 x, u32 y, u32 sample, Texture, u32, u32) INTRINSIC("image.load.2dmsaa.v4f32.i32");

struct images { Texture from, to; };

COMPUTE_SHADER(copy_image, struct images) {
    u32 x = 8 * group.x + thread.x, y = 4 * group.y + thread.y;
    image_store(image_load(15, x, y, user.from, 0, 0), 15, x, y, user.to, 0, 0);
}

struct fill { Buffer to; u32 value; };

COMPUTE_SHADER(fill_buffer, struct fill) { buffer_store(user.value, user.to, 4 * (64 * group.x + thread.x), 0, 0); }

struct buffers { Buffer from, to; };

COMPUTE_SHADER(copy_buffer, struct buffers) { buffer_store(buffer_load(user.from, 4 * thread.x, 0, 0), user.to, 4 * thread.x, 0, 0); }

struct samples { CONSTANT Texture *color, *fmask; Buffer to; };

// Reads the red of each sample in row 0 as a compiler does: FMASK says which fragment has it.
COMPUTE_SHADER(read_samples, struct samples) {
    u32 x = thread.x / 4, sample = thread.x % 4;
    float fmask = image_load(15, x, 0, *user.fmask, 0, 0).x;
    u32 fragment = __builtin_bit_cast(u32, fmask) >> 4 * sample & 15;
    buffer_store(image_load_sample(15, x, 0, fragment, *user.color, 0, 0).x * 255 + 0.5f, user.to, 4 * thread.x, 0, 0);
}

struct band { float right, depth; };

// The target from its left edge up to a fraction of its width.
VERTEX_SHADER(band, struct band) { return (vec4){(vertex >> 1) * 2 * user.right - 1, (vertex & 1) * 2.0f - 1, user.depth, 1}; }

PIXEL_SHADER(red, u32) { return (vec4){1, 0, 0, 1}; }
