#include "rdna.h"

BEGIN_C
uvec4 scalar_load4(Buffer, u32 offset, u32) INTRINSIC("s.buffer.load.v4i32");
Texture scalar_load8(Buffer, u32 offset, u32) INTRINSIC("s.buffer.load.v8i32");
vec4 image_load_3d(u32 mask, u32 x, u32 y, u32 z, Texture, u32, u32) INTRINSIC("image.load.3d.v4f32.i32");
END_C

// Each thread has a key, and answers with a texel.
struct job {
    Buffer table;
    CONSTANT Texture *textures;
    CONSTANT Sampler *samplers;
    const GLOBAL u32 *keys;
    GLOBAL vec4 *out;
};

#define ID (64 * group.x + thread.x)
#define KEY user.keys[ID]
#define first_lane __builtin_amdgcn_readfirstlane

// Stops the compiler from merging two loads into one, or from moving a load into a branch.
#define PIN(descriptor) __asm__ volatile("" : "+s"(descriptor))

// Runs a statement once for each key in the wave, with the key in an SGPR.
#define FOR_EACH_KEY(...) \
    for (u32 mine = KEY, waiting = 1; waiting;) { \
        u32 key = first_lane(mine), same = key == mine; \
        __asm__ volatile("" : "+s"(key)); \
        if (same) { \
            __VA_ARGS__; \
            waiting = 0; \
        } \
        __asm__ volatile("" : "+v"(waiting)); \
    }

// Past the right edge, where samplers differ.
INLINE vec4 sample(Texture t, Sampler s) { return image_sample_l(15, 1.375f, 0.125f, 0, t, s, 0, 0, 0); }

INLINE Texture either(struct job user, u32 key) {
    Texture t;
    if (first_lane(key) % 2) {
        t = user.textures[1];
        PIN(t);
    } else {
        t = scalar_load8(user.table, 64, 0);
        PIN(t);
    }
    return t;
}

COMPUTE_SHADER(by_control_flow, struct job) { user.out[ID] = sample(either(user, KEY), user.samplers[0]); }

// The compiler writes the loop, over descriptors that it loads into VGPRs.
COMPUTE_SHADER(by_lane, struct job) { user.out[ID] = sample(user.textures[KEY & 0xffff], user.samplers[KEY >> 16]); }

COMPUTE_SHADER(by_index, struct job) {
    FOR_EACH_KEY(user.out[ID] = sample(scalar_load8(user.table, 32 * (key & 0xffff), 0), user.samplers[key >> 16]));
}

// Records are 48 bytes, with a pointer at 16. It leads to a material, with the texture at 32 and the sampler at 64.
COMPUTE_SHADER(by_pointer, struct job) {
    FOR_EACH_KEY({
        uvec4 record = scalar_load4(user.table, 48 * key + 16, 0);
        CONSTANT char *material = (CONSTANT char *)(record.x | (u64)record.y << 32);
        user.out[ID] = sample(*(CONSTANT Texture *)(material + 32), *(CONSTANT Sampler *)(material + 64));
    });
}

COMPUTE_SHADER(buffer_by_index, struct job) {
    FOR_EACH_KEY(user.out[ID] = buffer_load_format(scalar_load4(user.table, 16 * key, 0), 1, 0, 0, 0));
}

COMPUTE_SHADER(store_by_index, struct job) {
    FOR_EACH_KEY(image_store((vec4){ID / 255.0f, 0, 0, 1}, 15, thread.x, group.x, scalar_load8(user.table, 32 * key, 0), 0, 0));
}

COMPUTE_SHADER(any_type, struct job) {
    Texture t = user.textures[0];
    user.out[0] = image_load(15, 1, 0, t, 0, 0);
    user.out[1] = image_load_3d(15, 1, 0, 0, t, 0, 0);
    user.out[2] = sample(t, user.samplers[0]);
}

// No key is 99, but only the GPU can tell.
COMPUTE_SHADER(not_taken, struct job) {
    vec4 texel = sample(user.textures[0], user.samplers[0]);
    if (KEY == 99) {
        CONSTANT Texture *far = *(CONSTANT Texture *CONSTANT *)&user.textures[3];
        texel += sample(user.textures[1], user.samplers[1]) + sample(*far, user.samplers[0]) + buffer_load_format(user.table, ID, 0, 0, 0);
        image_store(texel, 15, 0, 0, user.textures[2], 0, 0);
        buffer_store(ID, user.table, 0, 0, 0);
    }
    user.out[ID] = texel;
}

VERTEX_SHADER(whole_target, u32) { return (vec4){vertex == 1 ? 3 : -1, vertex == 2 ? 3 : -1, 0, 1}; }

// A pixel's column is its key. The level comes from derivatives.
PIXEL_SHADER(pixel_by_index, struct job) {
    uvec2 group = 0, thread = (u32)pixel.position.x;
    vec4 colour = 0;
    FOR_EACH_KEY(colour = image_sample(15, 1.375f, 0.125f, scalar_load8(user.table, 32 * (key & 0xffff), 0), user.samplers[key >> 16], 0, 0, 0));
    return colour;
}

PIXEL_SHADER(pixel_by_control_flow, struct job) {
    return image_sample(15, 1.375f, 0.125f, either(user, user.keys[(u32)pixel.position.z]), user.samplers[0], 0, 0, 0);
}
