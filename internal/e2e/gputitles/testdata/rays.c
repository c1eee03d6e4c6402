// image_bvh_intersect_ray in all its forms, against geometry done in doubles. The node layouts are those of AMD's GPURT.
#include "agc.h"
#include "random.h"

RDNA_CODE narrow[], wide[], narrow_halves[], wide_halves[], trace[];

typedef double vec __attribute__((ext_vector_type(3)));

enum { BOX16 = 4, BOX32, USER_NODE, MISS = -1, RAYS = 1024, FANS = 16, NODE_BYTES = 64 };
#define CLOSE 1e-3 // cases this near an edge may go either way

struct box { vec low, high; };
struct fan { float corners[5][3]; u32 id; };

// The root has four nodes of halves. Each of those has four of floats, over the four triangles of a fan.
static struct hierarchy {
    struct box32 { u32 children[4]; float bounds[4][6]; u32 unused[4]; } root, leaves[FANS];
    struct box16 { u32 children[4]; u16 bounds[4][6]; } middle[4];
    struct fan fans[FANS];
} *tree;
static struct box boxes[sizeof *tree / NODE_BYTES][4];
static const int corners_of[4][3] = {{0, 1, 2}, {1, 3, 2}, {2, 3, 4}, {2, 4, 0}};

static struct ray { float origin[3], length, direction[4]; } *rays;
static u32 *nodes;
static union result { u32 words[4]; float floats[4]; } *out;
static int hits, misses;

static vec load(const float *v) { return (vec){v[0], v[1], v[2]}; }
static double dot(vec a, vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static vec cross(vec a, vec b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
static double least(double a, double b) { return a < b ? a : b; }
static int near(double a, double b) { return a - b < CLOSE && b - a < CLOSE; }
static u32 pointer(const void *node, u32 type) { return ((u8 *)node - (u8 *)tree) / 8 | type; }
static void *node_at(u32 node) { return (u8 *)tree + node / 8 * NODE_BYTES; }

// Coordinates are sixteenths from 1 to 32, which a half holds exactly.
static u16 to_half(float f) { return (agc_float_bits(f) >> 13) - ((127 - 15) << 10); }

static struct box join(struct box a, struct box b) {
    return (struct box){__builtin_elementwise_min(a.low, b.low), __builtin_elementwise_max(a.high, b.high)};
}

static vec corner(u32 triangle, int i) { return load(((struct fan *)node_at(triangle))->corners[corners_of[triangle % 8][i]]); }

static struct box bounds(u32 node) {
    struct box all = {1e9, -1e9};
    for (int i = 0; i < 4; i++) all = join(all, node % 8 < BOX16 ? (struct box){corner(node, i % 3), corner(node, i % 3)} : boxes[node / 8][i]);
    return all;
}

static void adopt(u32 parent, int i, u32 child) {
    struct box b = boxes[parent / 8][i] = bounds(child);
    ((u32 *)node_at(parent))[i] = child;
    for (int n = 0; n < 6; n++) {
        float f = n < 3 ? b.low[n] : b.high[n - 3];
        if (parent % 8 == BOX16)
            ((struct box16 *)node_at(parent))->bounds[i][n] = to_half(f);
        else
            ((struct box32 *)node_at(parent))->bounds[i][n] = f;
    }
}

static void build(void) {
    tree = agc_alloc(sizeof *tree);
    for (u32 f = 0; f < FANS; f++) {
        for (int i = 0; i < 15; i++) tree->fans[f].corners[i / 3][i % 3] = 2 + (i % 3 == 2 ? f : f >> i % 3 & 1) + random32() % 96 / 16.0f;
        for (u32 t = 0; t < 4; t++) { // each triangle's byte of the id says where its two barycentrics come from
            tree->fans[f].id |= ((f + t + 1) % 3 | (f + t + 2) % 3 << 2) << 8 * t;
            adopt(pointer(&tree->leaves[f], BOX32), t, pointer(&tree->fans[f], t));
        }
        adopt(pointer(&tree->middle[f / 4], BOX16), f % 4, pointer(&tree->leaves[f], BOX32));
    }
    for (int i = 0; i < 4; i++) adopt(BOX32, i, pointer(&tree->middle[i], BOX16));

    // A direction and its inverse fit in halves too. Some rays are parallel to an axis, and some start inside.
    static const float slopes[] = {0, 0.125f, -0.125f, 0.0625f, -0.25f};
    rays = agc_alloc(RAYS * sizeof *rays), nodes = agc_alloc(4 * RAYS), out = agc_alloc(RAYS * sizeof *out);
    for (u32 i = 0; i < RAYS; i++)
        rays[i] = (struct ray){{3.003f + random32() % 500 / 100.0f, 3.003f + random32() % 500 / 100.0f, i % 2 ? 0.3f : 12.3f}, i % 5 ? 40 : 6,
                               {slopes[random32() % 5], slopes[random32() % 5], i % 4 ? 1 : -1}};
}

// The margin is positive for a hit.
struct hit { double margin, distance, weights[3]; };

static struct hit hit_triangle(const struct ray *r, u32 node) {
    vec origin = load(r->origin), direction = load(r->direction), normal = cross(corner(node, 1) - corner(node, 0), corner(node, 2) - corner(node, 0));
    struct hit h = {.distance = dot(corner(node, 0) - origin, normal) / dot(direction, normal)};
    vec p = origin + direction * h.distance;
    h.margin = h.distance;
    for (int i = 0; i < 3; i++) {
        h.weights[i] = dot(cross(corner(node, (i + 1) % 3) - p, corner(node, (i + 2) % 3) - p), normal) / dot(normal, normal);
        h.margin = least(h.margin, h.weights[i]);
    }
    return h;
}

static struct hit hit_box(const struct ray *r, struct box b) {
    double enter = 0, leave = r->length;
    for (int axis = 0; axis < 3; axis++) {
        double low = (b.low[axis] - r->origin[axis]) / r->direction[axis], high = (b.high[axis] - r->origin[axis]) / r->direction[axis];
        enter = -least(-enter, -least(low, high)), leave = least(leave, -least(-low, -high));
    }
    return (struct hit){leave - enter, enter};
}

static void check_triangle(u32 i, int barycentrics) {
    struct hit h = hit_triangle(&rays[i], nodes[i]);
    const float *f = out[i].floats;
    u32 id = ((struct fan *)node_at(nodes[i]))->id, sources = id >> 8 * (nodes[i] % 8);
    if (near(h.margin, 0)) return;
    if (!barycentrics) CHECK(out[i].words[2], id), CHECK(out[i].words[3], h.margin > 0);
    if (!(h.margin > 0)) return misses++, CHECK(f[0] / f[1] == __builtin_inff(), 1);
    hits++, CHECK(near(f[0] / f[1], h.distance), 1);
    if (barycentrics) CHECK(near(f[2] / f[1], h.weights[sources & 3]), 1), CHECK(near(f[3] / f[1], h.weights[sources >> 2 & 3]), 1);
}

static void check_boxes(u32 i, int sorted) {
    const u32 *children = node_at(nodes[i]);
    double distances[4] = {1e9, 1e9, 1e9, 1e9};
    for (int child = 0; child < 4; child++) {
        struct hit h = hit_box(&rays[i], boxes[nodes[i] / 8][child]);
        int place = -1;
        for (int p = 0; p < 4; p++)
            if (out[i].words[p] == children[child]) place = p, distances[p] = h.distance;
        if (near(h.margin, 0) || h.margin != h.margin) continue;
        CHECK(place >= 0, h.margin > 0);
        if (!sorted) CHECK(out[i].words[child], h.margin > 0 ? children[child] : (u32)MISS);
    }
    for (int p = 1; sorted && p < 4; p++) CHECK(distances[p - 1] < distances[p] + CLOSE, 1);
}

static void run(AgcCommands *cb, const u32 *code, int is_wide, u32 sorted, u32 barycentrics) {
    enum { BVH = 8, GROW = 6 };
    u64 base = is_wide ? 0 : (u64)tree, last = is_wide ? (1ul << 42) - 1 : sizeof *tree / NODE_BYTES - 1;
    struct { u32 hierarchy[4]; u64 root; void *rays, *nodes, *out; } job = {
        {base >> 8, GROW << 23 | sorted << 31, last, last >> 32 | barycentrics << 24 | (u32)BVH << 28}, (u64)tree / 8, rays, nodes, out};
    memset(out, 0, RAYS * sizeof *out);
    agc_dispatch(cb, AGC_SHADER(AGC_COMPUTE, code, .threads = {64}, .lds_bytes = code == trace ? 4096 : 0), &job, sizeof job, RAYS / 64, 1, 1);
    agc_finish(cb);
}

// Neighbouring lanes have different kinds of node.
static void single_nodes(AgcCommands *cb, const u32 *code, int is_wide) {
    for (u32 i = 0; i < RAYS; i++) {
        u32 f = random32() % FANS, triangle = pointer(&tree->fans[f], random32() % 4);
        nodes[i] = ((u32[]){triangle, triangle, BOX32, pointer(&tree->middle[f / 4], BOX16), pointer(&tree->leaves[f], BOX32)})[random32() % 5];
    }
    nodes[0] = USER_NODE, nodes[1] = is_wide ? USER_NODE : pointer(tree + 1, BOX32);
    for (int mode = 0; mode < 2; mode++) {
        run(cb, code, is_wide, mode, mode);
        for (int i = 0; i < 8; i++) CHECK(out[i / 4].words[i % 4], (u32)MISS);
        for (u32 i = 2; i < RAYS && checks_failed < 10; i++) (nodes[i] % 8 < BOX16 ? check_triangle : check_boxes)(i, mode);
    }
}

static void whole_tree(AgcCommands *cb) {
    for (u32 i = 0; i < RAYS; i++) nodes[i] = BOX32;
    run(cb, trace, 1, 1, 1);
    for (u32 i = 0; i < RAYS && checks_failed < 10; i++) {
        double nearest = rays[i].length;
        int doubtful = 0;
        for (u32 t = 0; t < 4 * FANS; t++) {
            struct hit h = hit_triangle(&rays[i], pointer(&tree->fans[t / 4], t % 4));
            doubtful |= near(h.margin, 0);
            if (h.margin > 0) nearest = least(nearest, h.distance);
        }
        if (doubtful) continue;
        CHECK(near(out[i].floats[1], nearest), 1);
        CHECK(near(out[i].words[0] == MISS ? rays[i].length : hit_triangle(&rays[i], out[i].words[0]).distance, nearest), 1);
    }
}

int main(int argc, char **argv) {
    AgcCommands *cb = agc_start();
    build();
    single_nodes(cb, narrow, 0), single_nodes(cb, narrow_halves, 0);
    single_nodes(cb, wide, 1), single_nodes(cb, wide_halves, 1);
    CHECK(hits > 100 && misses > 100, 1);
    whole_tree(cb);
    return verdict();
}
