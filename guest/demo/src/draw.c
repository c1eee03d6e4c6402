// The CPU renderer. The world is drawn twice: upside down into a mirror that the waves then
// bend, and upright over that.
#include "draw.h"
#include "canvas.h"
#include <immintrin.h>
#include <stddef.h>

int snprintf(char *, size_t, const char *, ...);

enum { HORIZON = 470, FOCAL_LENGTH = 1150, SUN_X = 1240, SUN_Y = HORIZON - 135, SUN_RADIUS = 105 };
#define NEAR 0.8f
static const vec3 HAZE = {0.86f, 0.42f, 0.45f}, DEEP_SEA = {0.02f, 0.07f, 0.17f}, GOLD = {1, 0.72f, 0.25f};
static const vec3 WHITE = {1, 0.96f, 0.9f}, CYAN = {0.3f, 0.85f, 1}, TO_SUN = {0.72f, 0.55f, 0.42f};

static struct canvas backdrop, mirror, picture;

// A view draws the world as it is (up = 1) or as the sea reflects it (up = -1).
struct view { struct canvas *canvas; vec3 camera; float up; };

static float ridge(float x, float offset) {
    float t = x / WIDTH + offset, edge = absf(x - SUN_X + 150) / WIDTH;
    return (0.1f + 3 * edge * edge + edge) * (95 - 55 * absf(sine(t * 1.7f)) - 22 * absf(sine(t * 4.3f)) + 7 * sine(t * 19) + 3 * sine(t * 47));
}

static vec3 sky(float x, float y) {
    float height = 1 - y / HORIZON, from_sun = root((x - SUN_X) * (x - SUN_X) + (y - SUN_Y) * (y - SUN_Y));
    vec3 colour = mix(mix(HAZE, (vec3){0.36f, 0.16f, 0.46f}, height * 2), (vec3){0.05f, 0.05f, 0.2f}, height * 1.6f - 0.6f);
    colour += (vec3){0.75f, 0.42f, 0.12f} / (1 + from_sun * from_sun / 42000);
    colour = mix(colour, mix((vec3){1, 0.98f, 0.8f}, (vec3){1, 0.75f, 0.35f}, (y - SUN_Y + 60) / 170), SUN_RADIUS - from_sun);
    float cloud = sine(y / 83 + 0.25f * sine(x / 1100)) + 0.7f * sine(y / 37 + x / 1500) + 0.8f * sine(x / 830 + y / 210);
    colour = mix(colour, colour * (vec3){0.9f, 0.62f, 0.7f} + (vec3){0.14f, 0.06f, 0.07f}, (cloud - 0.7f) * (1.1f - height));
    colour = mix(colour, mix(HAZE, (vec3){0.36f, 0.17f, 0.42f}, 0.35f + height * 3), 1.5f * ridge(x, 0.3f) - (HORIZON - y));
    return mix(colour, mix(HAZE, (vec3){0.16f, 0.09f, 0.3f}, 0.55f + height * 3), 0.8f * ridge(x, 0.77f) - 14 - (HORIZON - y));
}

// The sky, and below the horizon its reflection, which is weaker the steeper one looks.
static void paint_backdrop(void) {
    for (int y = 0; y < HEIGHT; y++)
        for (int group = 0; group < WIDTH / LANES; group++) {
            struct colours out;
            for (int i = 0; i < LANES; i++) {
                float x = group * LANES + i, below = y - HORIZON;
                vec3 c = below < 0 ? sky(x, y) : mix(sky(x, maxf(0, HORIZON - 0.8f * below)), DEEP_SEA, 0.15f + below / 950);
                out.r[i] = c.r, out.g[i] = c.g, out.b[i] = c.b;
            }
            backdrop.rows[y][group] = pack(out);
        }
    uint32_t seed = 7;
    for (int i = 0; i < 160; i++) {
        struct point at = {between(&seed, 0, WIDTH), between(&seed, 0, 220)};
        add_glow(&backdrop, at, 0, between(&seed, 2, 4), WHITE * (1 - at.y / 220) * 0.5f);
    }
}

static floats ripple(floats turns) {
    floats t = 0.5f - (turns - __builtin_elementwise_floor(turns));
    return 8 * t * (1 - 2 * __builtin_elementwise_abs(t));
}

// Scales pixels by shade / 256.
static ints darken(ints pixels, ints shade) {
    typedef uint16_t halves __attribute__((ext_vector_type(2 * LANES)));
    halves by = (halves)(shade | shade << 16), p = (halves)pixels;
    return (ints)((p & 255) * by >> 8 | ((p >> 8) * by & 0xff00));
}

// Two rows share each sample of the waves.
static void draw_sea(const struct game *g, vec3 camera) {
    for (int y = HORIZON; y < HEIGHT; y += 2) {
        float depth = camera.y * FOCAL_LENGTH / (y - HORIZON + 1), z = depth + g->distance;
        float near = minf(1, 45 / depth); // far waves would only flicker
        float swell = fraction(z / 9 + g->time * 0.3f), chop = fraction(z / 2.9f - g->time * 0.5f), fine = fraction(z / 1.1f);
        for (int group = 0; group < WIDTH / LANES; group++) {
            floats column = LANE + (float)(group * LANES), x = (column - WIDTH / 2) * (depth / FOCAL_LENGTH) + camera.x;
            floats a = ripple(swell + x * 0.05f), b = ripple(chop - x * 0.16f + a * 0.2f), c = ripple(fine + x * 0.23f + b * 0.3f);
            floats slope = (a * 0.5f + b * 0.4f * near + c * 0.3f * near * near) * near;
            ints from_x = __builtin_convertvector(clamp_lanes(column + (b + c) * (9 * near), 0, WIDTH - 1), ints);
            ints from_y = __builtin_convertvector(clamp_lanes((float)y + slope * (0.2f * (y - HORIZON)), HORIZON, HEIGHT - 2), ints);
            ints from = from_y * (int)WIDTH + from_x, shade = __builtin_convertvector(clamp_lanes(256 - 26 * near - 32 * slope, 0, 256), ints);
            for (int row = 0; row < 2; row++) {
                ints seen = _mm256_i32gather_epi32((int32_t *)mirror.rows[row], from, 4);
                picture.rows[y + row][group] = darken(seen, shade);
            }
        }
    }
}

static float scale_at(const struct view *v, vec3 p) { return FOCAL_LENGTH / maxf(NEAR, p.z - v->camera.z); }

static struct point project(const struct view *v, vec3 p) {
    float scale = scale_at(v, p);
    return (struct point){WIDTH / 2 + (p.x - v->camera.x) * scale, HORIZON - (p.y * v->up - v->camera.y) * scale};
}

// Things fade in at the far end of the course.
static float presence(float z) { return clampf((VIEW_DISTANCE - z) / 50, 0, 1); }

// Draws a face whose corners run clockwise as seen from outside.
static void draw_face(const struct view *v, vec3 a, vec3 b, vec3 c, vec3 colour) {
    vec3 normal = normalize(cross(b - a, c - a)), eye = v->camera * (vec3){1, v->up, 1};
    if (dot(normal, eye - a) <= 0) return;
    vec3 light = (vec3){0.42f, 0.4f, 0.62f} + (vec3){0.05f, 0.2f, 0.25f} * -normal.x + (vec3){1.5f, 0.85f, 0.4f} * maxf(0, dot(normal, TO_SUN) + 0.15f);
    vec3 lit = mix(colour * light, HAZE, a.z / 230), shaded = mix(colour * light * 0.6f, HAZE, a.z / 190);
    struct point corners[3] = {project(v, a), project(v, b), project(v, c)};
    if (v->up > 0) fill_triangle(v->canvas, corners, lit, shaded, presence(a.z));
    else fill_triangle(v->canvas, corners, shaded * 0.6f, lit * 0.6f, presence(a.z));
}

static void draw_light(const struct view *v, vec3 at, float radius, float spread, vec3 colour) {
    if (at.z - v->camera.z < 2 * NEAR) return;
    float scale = scale_at(v, at), strength = presence(at.z) * minf(1, (at.z - v->camera.z) / 4) * (v->up > 0 ? 1 : 0.4f);
    add_glow(v->canvas, project(v, at), radius * scale, maxf(2.5f, spread * scale), colour * strength);
}

static void draw_spire(const struct view *v, const struct spire *s) {
    enum { SIDES = 6 };
    if (s->at.z - s->radius - v->camera.z < NEAR) return;
    vec3 foot[SIDES + 1], shoulder[SIDES + 1], tip = s->at + (vec3){0, s->height, 0};
    for (int i = 0; i <= SIDES; i++) {
        vec3 out = (vec3){cosine(s->turn + (float)i / SIDES), 0, sine(s->turn + (float)i / SIDES)} * s->radius;
        foot[i] = s->at + out * 0.75f;
        shoulder[i] = s->at + out + (vec3){0, s->height * (0.55f + i % 2 * 0.14f), 0};
    }
    vec3 colour = mix((vec3){0.42f, 0.3f, 0.62f}, (vec3){0.22f, 0.45f, 0.62f}, s->turn);
    for (int i = 0; i < SIDES; i++) {
        draw_face(v, foot[i], shoulder[i], foot[i + 1], colour);
        draw_face(v, foot[i + 1], shoulder[i], shoulder[i + 1], colour);
        draw_face(v, shoulder[i], tip, shoulder[i + 1], colour * 1.35f);
    }
    draw_light(v, tip, 0, 0.7f, (vec3){1, 0.35f, 0.6f});
}

static void draw_ship(const struct view *v, const struct game *g) {
    enum { NOSE, SPINE, KEEL, LEFT_HULL, RIGHT_HULL, LEFT_TIP, RIGHT_TIP, WAIST, FIN, ENGINE, POINTS };
    static const vec3 model[POINTS] = {
        {0, 0, 1.9f}, {0, 0.26f, -0.4f}, {0, -0.14f, -0.5f}, {-0.32f, 0, -0.5f}, {0.32f, 0, -0.5f},
        {-1.15f, 0.04f, -0.75f}, {1.15f, 0.04f, -0.75f}, {0, 0, 1}, {0, 0.62f, -0.7f}, {0, 0.04f, -0.55f}};
    static const vec3 paint[] = {{1, 0.3f, 0.25f}, {1, 1, 1}, {0.25f, 0.27f, 0.36f}};
    // Corners and paint, in the order of drawing. Wings and fin have two sides.
    static const uint8_t faces[][4] = {
        {LEFT_TIP, WAIST, LEFT_HULL, 0}, {RIGHT_HULL, WAIST, RIGHT_TIP, 0}, {WAIST, LEFT_TIP, LEFT_HULL, 0}, {WAIST, RIGHT_HULL, RIGHT_TIP, 0},
        {NOSE, LEFT_HULL, KEEL, 2}, {NOSE, KEEL, RIGHT_HULL, 2}, {LEFT_HULL, NOSE, SPINE, 1}, {SPINE, NOSE, RIGHT_HULL, 1},
        {LEFT_HULL, SPINE, RIGHT_HULL, 2}, {LEFT_HULL, RIGHT_HULL, KEEL, 2}, {SPINE, WAIST, FIN, 0}, {WAIST, SPINE, FIN, 0}};
    vec3 p[POINTS];
    float c = cosine(g->roll), s = sine(g->roll);
    for (int i = 0; i < POINTS; i++) {
        vec3 m = model[i];
        p[i] = g->ship + (vec3){m.x * c - m.y * s, m.x * s + m.y * c + 0.1f * m.z, m.z} + g->velocity * (0.025f * m.z);
    }
    for (size_t i = 0; i < sizeof faces / sizeof *faces; i++) draw_face(v, p[faces[i][0]], p[faces[i][1]], p[faces[i][2]], paint[faces[i][3]]);
    draw_light(v, p[ENGINE], 0, 0.42f + 0.5f * g->boost + 0.03f * sine(g->time * 13), CYAN);
}

// Draws from far to near, a metre at a time.
static void draw_world(const struct view *v, const struct game *g) {
    for (int z = VIEW_DISTANCE; z > v->camera.z; z--) {
        for (const struct spire *s = g->spires; s < g->spires + SPIRES; s++)
            if (s->at.z >= z && s->at.z < z + 1) draw_spire(v, s);
        for (const struct ring *r = g->rings; r < g->rings + RINGS; r++)
            if (r->at.z >= z && r->at.z < z + 1 && !r->taken) draw_light(v, r->at, RING_RADIUS, 0.45f, GOLD);
        if (z == 0) draw_ship(v, g);
    }
    for (const struct spark *s = g->sparks; s < g->sparks + SPARKS; s++)
        if (s->life > 0) draw_light(v, s->at, 0, 0.06f + 0.12f * s->life, s->colour * s->life);
}

static void draw_numbers(const struct game *g) {
    char text[32];
    if (g->autopilot) {
        write_text(&picture, (struct point){70, 60}, 0, 11, WHITE, g->wait > 0 ? "GAME OVER" : "SKIMMER");
        write_text(&picture, (struct point){70, 165}, 0, 3, GOLD, "A DEMO FOR CALIBAN");
        write_text(&picture, (struct point){WIDTH / 2, 1005}, 0.5f, 4, mix(CYAN, WHITE, 0.5f + sine(g->time)), "STEER WITH STICK OR ARROWS   BOOST WITH CROSS OR SPACE");
    } else {
        write_text(&picture, (struct point){70, 60}, 0, 4, WHITE, "SHIELDS");
        for (int i = 0; i < FULL_SHIELDS; i++) add_glow(&picture, (struct point){95 + 70 * i, 135}, 18, 14, CYAN * (i < g->shields ? 1 : 0.1f));
    }
    snprintf(text, sizeof text, "%06d", g->score);
    write_text(&picture, (struct point){WIDTH - 70, 60}, 1, 7, WHITE, text);
    if (g->autopilot && g->best > 0) snprintf(text, sizeof text, "BEST %d", g->best);
    else snprintf(text, sizeof text, "STREAK %d", g->streak);
    write_text(&picture, (struct point){WIDTH - 70, 130}, 1, 4, GOLD, text);
}

bool draw_open(void) {
    paint_backdrop();
    return display_open();
}

void draw_frame(const struct game *g) {
    vec3 camera = g->camera + (vec3){sine(g->time * 11), sine(g->time * 17), 0} * (0.2f * g->shock);
    __builtin_memcpy(picture.rows, backdrop.rows, HORIZON * sizeof *picture.rows);
    __builtin_memcpy(mirror.rows[HORIZON], backdrop.rows[HORIZON], (HEIGHT - HORIZON) * sizeof *mirror.rows);
    draw_world(&(struct view){&mirror, camera, -1}, g);
    draw_sea(g, camera);
    draw_world(&(struct view){&picture, camera, 1}, g);
    draw_numbers(g);
    display_show(&picture);
}
