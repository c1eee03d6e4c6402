#include "rdna.h"

static const u32 primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
static SHARED u32 exchange[64];

// Reverses each group's numbers, and multiplies them by a table's.
COMPUTE_SHADER(from_c, Buffer) {
    u32 offset = 4 * (64 * group.x + thread.x);
    exchange[thread.x] = buffer_load(user, offset, 0, 0);
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    buffer_store(exchange[63 - thread.x] * primes[thread.x % 8], user, offset, 0, 0);
}

// The whole target, with a depth that grows to the right.
VERTEX_SHADER(corners, u32) {
    vec2 uv = {vertex >> 1, vertex & 1};
    EXPORT_PARAMETER(0, (vec4){uv.x, uv.y, 0.2f * instance, 0});
    return (vec4){2 * uv.x - 1, 2 * uv.y - 1, uv.x, 1};
}

struct material { Texture texture; Sampler sampler; };

PIXEL_SHADER(textured, struct material) {
    vec4 in = PARAMETER(0);
    return image_sample(15, in.x, in.y, user.texture, user.sampler, 0, 0, 0) * (vec4){1, 1, in.z, 0};
}
