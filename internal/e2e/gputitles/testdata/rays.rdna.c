#include "rdna.h"

typedef VECTOR(_Float16, 4) half4;

struct ray { vec4 origin, direction; }; // the origin's w is the ray's length

struct job {
    Buffer hierarchy;
    u64 root; // for the 64-bit form, which has the address in its pointers
    const GLOBAL struct ray *rays;
    const GLOBAL u32 *nodes;
    GLOBAL uvec4 *out;
};

enum form { NARROW, WIDE, NARROW_HALVES, WIDE_HALVES };

INLINE uvec4 intersect(enum form form, struct job job, u32 node, struct ray r) {
    vec4 inverse = 1 / r.direction;
    half4 d = __builtin_convertvector(r.direction, half4), i = __builtin_convertvector(inverse, half4);
    switch (form) {
    case NARROW: return __builtin_amdgcn_image_bvh_intersect_ray(node, r.origin.w, r.origin, r.direction, inverse, job.hierarchy);
    case WIDE: return __builtin_amdgcn_image_bvh_intersect_ray_l(job.root + node, r.origin.w, r.origin, r.direction, inverse, job.hierarchy);
    case NARROW_HALVES: return __builtin_amdgcn_image_bvh_intersect_ray_h(node, r.origin.w, r.origin, d, i, job.hierarchy);
    case WIDE_HALVES: return __builtin_amdgcn_image_bvh_intersect_ray_lh(job.root + node, r.origin.w, r.origin, d, i, job.hierarchy);
    }
}

// Each thread tests its ray against its node.
#define ONE_NODE(name, form) \
    COMPUTE_SHADER(name, struct job) { \
        u32 i = 64 * group.x + thread.x; \
        user.out[i] = intersect(form, user, user.nodes[i], user.rays[i]); \
    }
ONE_NODE(narrow, NARROW)
ONE_NODE(wide, WIDE)
ONE_NODE(narrow_halves, NARROW_HALVES)
ONE_NODE(wide_halves, WIDE_HALVES)

static SHARED u32 stacks[16][64];

// Walks down from the thread's node, and answers with the nearest triangle and its distance.
COMPUTE_SHADER(trace, struct job) {
    u32 i = 64 * group.x + thread.x, depth = 1, nearest = ~0u;
    struct ray r = user.rays[i];
    stacks[0][thread.x] = user.nodes[i];
    while (depth) {
        u32 node = stacks[--depth][thread.x];
        uvec4 result = intersect(WIDE, user, node, r);
        if (node % 8 >= 4) {
            for (int child = 3; child >= 0; child--)
                if (result[child] != ~0u) stacks[depth++][thread.x] = result[child];
            continue;
        }
        vec4 fraction = __builtin_bit_cast(vec4, result);
        if (fraction.x / fraction.y < r.origin.w) r.origin.w = fraction.x / fraction.y, nearest = node;
    }
    user.out[i] = (uvec4){nearest, __builtin_bit_cast(uvec4, r.origin).w, 0, 0};
}
