#include "models.h"
#include "shaders/layout.h"

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))

static struct vertex mesh[9000];
static int used;

static struct buffer finish(void) {
    struct buffer b = gpu_buffer(mesh, used * sizeof *mesh);
    used = 0;
    return b;
}

// A flat face, whose corners run anticlockwise as seen from outside. The texture is projected along the nearest axis.
static void face(const vec3 at[3], const vec4 paint[3], float texture_scale) {
    vec3 n = cross(at[2] - at[0], at[1] - at[0]);
    if (dot(n, n) < 1e-12f) return;
    n = normalize(n);
    for (int i = 0; i < 3; i++) {
        vec3 uv = texture_scale * (absf(n.y) > 0.8f ? at[i].xzy : absf(n.x) > absf(n.z) ? at[i].zyx : at[i]);
        mesh[used++] = (struct vertex){with_w(at[i], uv.x), with_w(n, uv.y), paint[i]};
    }
}

// An ellipse with two half axes.
struct section { vec3 centre, a, b; vec4 paint; };

// Skins a run of sections, with x scaled by mirror. Unless it blends, each stretch has the paint of the section that ends it.
static void loft(const struct section *s, int count, int sides, float mirror, bool blends) {
    bool reversed = mirror * dot(cross(s[1].a, s[1].b), s[2].centre - s[0].centre) > 0;
    for (int i = 0; i + 1 < count; i++)
        for (int side = 0; side < sides; side++) {
            vec3 at[4];
            vec4 paint[4];
            for (int c = 0; c < 4; c++) {
                const struct section *on = &s[i + c / 2];
                float turn = (float)(side + (c % 2 != reversed)) / sides;
                at[c] = (on->centre + on->a * cosine(turn) + on->b * sine(turn)) * (vec3){mirror, 1, 1};
                paint[c] = blends ? on->paint : s[i + 1].paint;
            }
            face((vec3[]){at[0], at[2], at[1]}, (vec4[]){paint[0], paint[2], paint[1]}, 0.5f);
            face((vec3[]){at[1], at[2], at[3]}, (vec4[]){paint[1], paint[2], paint[3]}, 0.5f);
        }
}

static struct buffer make_ship(void) {
    const vec4 white = {0.8f, 0.84f, 0.9f, 0}, red = {1, 0.16f, 0.12f, 0}, dark = {0.2f, 0.21f, 0.3f, 0};
    const vec4 glass = {0.05f, 0.3f, 0.5f, 0.25f}, fire = {0.35f, 0.85f, 1.2f, 1};
#define TUBE(x, y, z, wide, tall, paint) {{x, y, z}, {wide, 0, 0}, {0, tall, 0}, paint}
#define FOIL(x, y, z, chord, thick_x, thick_y, paint) {{x, y, z}, {0, 0, chord}, {thick_x, thick_y, 0}, paint}
    const struct section hull[] = {
        TUBE(0, 0.02f, -0.95f, 0, 0, dark), TUBE(0, 0.02f, -0.85f, 0.16f, 0.08f, dark), TUBE(0, 0.03f, -0.45f, 0.3f, 0.18f, white),
        TUBE(0, 0.03f, 0.3f, 0.28f, 0.18f, white), TUBE(0, 0, 1.1f, 0.16f, 0.11f, white), TUBE(0, -0.05f, 1.9f, 0, 0, red)};
    const struct section canopy[] = {
        TUBE(0, 0.19f, -0.45f, 0, 0, red), TUBE(0, 0.19f, 0.05f, 0.15f, 0.15f, red), TUBE(0, 0.17f, 0.45f, 0.14f, 0.15f, glass), TUBE(0, 0.1f, 1, 0, 0, glass)};
    const struct section engine[] = {
        TUBE(0.42f, 0, -1.25f, 0, 0, fire), TUBE(0.42f, 0, -0.92f, 0.1f, 0.1f, fire), TUBE(0.42f, 0, -0.97f, 0.135f, 0.135f, dark),
        TUBE(0.42f, 0, -0.75f, 0.17f, 0.17f, dark), TUBE(0.42f, 0, -0.55f, 0.175f, 0.175f, red), TUBE(0.42f, 0, 0.1f, 0.15f, 0.15f, white),
        TUBE(0.42f, 0, 0.4f, 0, 0, dark)};
    const struct section wing[] = {
        FOIL(0.2f, 0, 0.1f, 0.8f, 0, 0.07f, white), FOIL(0.85f, -0.03f, -0.3f, 0.42f, 0, 0.05f, white), FOIL(1.05f, -0.05f, -0.42f, 0.34f, 0, 0.04f, red),
        FOIL(1.3f, -0.08f, -0.58f, 0.25f, 0, 0.03f, white), FOIL(1.42f, 0.12f, -0.8f, 0.13f, -0.02f, 0.01f, red), FOIL(1.45f, 0.2f, -0.92f, 0.02f, 0, 0, fire)};
    const struct section fin[] = {
        FOIL(0.42f, 0.12f, -0.45f, 0.36f, 0.035f, 0, white), FOIL(0.53f, 0.42f, -0.7f, 0.21f, 0.025f, 0, white),
        FOIL(0.6f, 0.62f, -0.88f, 0.11f, 0.015f, 0, red), FOIL(0.6f, 0.63f, -0.9f, 0, 0, 0, red)};
    loft(hull, COUNT(hull), 8, 1, false);
    loft(canopy, COUNT(canopy), 8, 1, false);
    for (int mirror = -1; mirror <= 1; mirror += 2) {
        loft(engine, COUNT(engine), 10, mirror, false);
        loft(wing, COUNT(wing), 4, mirror, false);
        loft(fin, COUNT(fin), 4, mirror, false);
    }
    return finish();
}

// A hoop of radius 1, with four dark clasps.
static struct buffer make_ring(bool far) {
    enum { MOST_STEPS = 32 };
    struct section s[MOST_STEPS + 1];
    int steps = far ? 12 : MOST_STEPS;
    for (int i = 0; i <= steps; i++) {
        vec3 out = {cosine((float)i / steps), sine((float)i / steps), 0};
        float thickness = far ? 0.08f : i % 8 < 2 ? 0.1f : 0.055f;
        s[i] = (struct section){out, out * thickness, {0, 0, thickness}, !far && i % 8 == 1 ? (vec4){0.3f, 0.25f, 0.3f, 0} : (vec4){0.95f, 0.5f, 0.17f, 1.2f}};
    }
    loft(s, steps + 1, 3, 1, false);
    return finish();
}

// A crystal of radius and height 1, with three small ones leaning out of its foot.
static struct buffer make_spire(bool far) {
    static const struct { vec3 foot, tip; float radius; } crystals[] = {
        {{0, 0, 0}, {0.15f, 1, 0}, 0.9f}, {{0.6f, 0, 0.2f}, {1.7f, 0.42f, 0.5f}, 0.45f},
        {{-0.5f, 0, 0.4f}, {-1.3f, 0.3f, 1}, 0.4f}, {{-0.2f, 0, -0.6f}, {-0.6f, 0.2f, -1.5f}, 0.36f}};
    for (int i = 0; i < (far ? 1 : COUNT(crystals)); i++) {
        vec3 a = {crystals[i].radius, 0, 0}, b = {0, 0, crystals[i].radius}, foot = crystals[i].foot, tip = crystals[i].tip;
        const struct section s[] = {
            {foot, 0, 0, {0.25f, 0.25f, 0.35f, 0}}, {foot, a * 0.7f, b * 0.7f, {0.25f, 0.25f, 0.35f, 0}},
            {mix(foot, tip, 0.72f), a, b, {0.8f, 0.8f, 0.85f, 0.8f}}, {tip, 0, 0, {1.2f, 1.2f, 1.2f, 1.6f}}};
        int open = far || i > 0; // the reflection would show a near, large one to be hollow
        loft(s + open, COUNT(s) - open, i ? 4 : 6, 1, true);
    }
    for (int i = 0; i < used; i++) mesh[i].at.w *= 0.7f, mesh[i].normal.w *= 2.5f;
    return finish();
}

enum { LAND_COLUMNS = 9 };

// A point of the cliffs on one side of the strait. Points below the sea are brought up to it.
static vec3 land_point(int side, int column, int row) {
    uint32_t seed = hash(side * 1000 + column, row % LAND_ROWS);
    float along = (row + between(&seed, -0.3f, 0.3f)) / LAND_ROWS, inland = (column + between(&seed, -0.3f, 0.3f)) / (LAND_COLUMNS - 1);
    float peaks = noise(along * 8, inland * 3.5f + 5 * side, 8), crags = noise(along * 20, inland * 9 + 3 * side, 20);
    float height = (side < 0 ? 1.15f : 0.7f) * root(clampf(inland, 0, 1)) * (84 * peaks * peaks + 34 * crags + between(&seed, 0, 13)) - 14;
    return (vec3){side * (30 + 70 * inland + 130 * inland * inland), column ? maxf(0, height) : 0, along * SEA_PERIOD};
}

static void land_face(vec3 a, vec3 b, vec3 c) {
    if (a.y + b.y + c.y == 0) return;
    vec3 at[] = {a, b, c};
    if (cross(c - a, b - a).y < 0) at[1] = c, at[2] = b;
    float level = normalize(cross(at[2] - a, at[1] - a)).y;
    vec4 paint[3];
    for (int i = 0; i < 3; i++) {
        vec3 rock = mix((vec3){0.14f, 0.17f, 0.32f}, (vec3){0.56f, 0.42f, 0.56f}, at[i].y / 26);
        paint[i] = with_w(mix(mix(rock, (vec3){0.08f, 0.3f, 0.42f}, (level - 0.85f) * 7), (vec3){1.1f, 1, 1.1f}, (at[i].y - 44) / 14), 0);
    }
    face(at, paint, 1 / 30.0f);
}

static void make_land(struct models *m) {
    for (int row = 0; row < LAND_ROWS; m->land_rows[++row] = used)
        for (int column = 0; column + 1 < LAND_COLUMNS; column++)
            for (int side = -1; side <= 1; side += 2) {
                vec3 across = land_point(side, column + 1, row), ahead = land_point(side, column, row + 1);
                land_face(land_point(side, column, row), across, ahead);
                land_face(across, land_point(side, column + 1, row + 1), ahead);
            }
    m->land = finish();
}

void make_models(struct models *m) {
    *m = (struct models){.ship = make_ship()};
    m->ring = make_ring(false), m->far_ring = make_ring(true);
    m->spire = make_spire(false), m->far_spire = make_spire(true);
    make_land(m);
}
