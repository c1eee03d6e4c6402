// A frame: move the particles, draw the world upside down for the sea to reflect, draw it upright, and add the glow and the text.
#include "draw.h"
#include "hud.h"
#include "models.h"
#include "shaders/layout.h"
#include "textures.h"

enum { GLOW_WIDTH = 256, GLOW_HEIGHT = 144 };

static int width, height;
static struct models models;
static struct textures textures;
static struct image *reflection, *bright, *glow[2];
static struct buffer particles;

bool draw_open(int w, int h) {
    static vec4 none[3 * PARTICLES];
    if (!gpu_open(width = w, height = h)) return false;
    make_models(&models);
    make_textures(&textures);
    hud_open((float)w / h);
    reflection = gpu_target(w / 2, h / 2, true), bright = gpu_target(w / 4, h / 4, false);
    for (int i = 0; i < 2; i++) glow[i] = gpu_target(minf(w / 4, GLOW_WIDTH), minf(h / 4, GLOW_HEIGHT), false);
    particles = gpu_buffer(none, sizeof none);
    return true;
}

// Axes that look along forward, and are rolled by some turns.
static struct instance facing(vec3 at, vec3 forward, float roll) {
    vec3 z = normalize(forward), x = normalize(cross((vec3){0, 1, 0}, z)), y = cross(z, x);
    return (struct instance){x * cosine(roll) + y * sine(roll), y * cosine(roll) - x * sine(roll), z, at, 1};
}

static struct instance ship_pose(const struct game *g) {
    struct instance ship = facing(g->ship, (vec3){0, 0.1f, 1} + g->velocity * 0.03f, g->roll);
    ship.tint.w = 0.25f;
    return ship;
}

static struct Frame look(const struct game *g) {
    vec3 shake = (vec3){sine(g->time * 11), sine(g->time * 17), 0} * (0.2f * g->shock), sun = {SUN_X, SUN_Y, 1};
    struct instance camera = facing(g->camera + shake, (vec3){0, -0.05f, 1}, 0.15f * g->roll);
    float focal = 2.05f - 0.25f * g->boost;
    vec3 right = camera.x * (focal * height / width), up = camera.y * focal;
    return (struct Frame){
        with_w(camera.at, 1), with_w(right, g->velocity.x * DT), with_w(up, g->velocity.y * DT), with_w(camera.z, 0),
        .clock = {100 * fraction(g->time / 100), SEA_PERIOD * fraction(g->distance / SEA_PERIOD), DT, g->speed * DT},
        .ship = with_w(g->ship, 0.5f + g->boost),
        .screen = {0.5f + 0.5f * dot(sun, right) / dot(sun, camera.z), 0.5f - 0.5f * dot(sun, up) / dot(sun, camera.z), 1.0f / width, 1.0f / height},
        .flash = (vec4){1.6f, 0.1f, 0.05f, 0} * g->shock,
    };
}

struct emitter {
    struct { float first, count, radius, spread; };
    vec4 at, velocity, colour; // their w are the life, the size and the weight
};

static void move_particles(const struct game *g, unsigned events, struct buffer frame) {
    static unsigned next;
    struct emitter list[EMITTERS] = {}, *e = list;
    struct instance ship = ship_pose(g);
    for (int side = -1; side <= 1; side += 2) {
        vec3 nozzle = ship.at + ship.x * (0.42f * side) - ship.z, tip = ship.at + ship.x * (1.45f * side) + ship.y * 0.2f - ship.z * 0.92f;
        vec3 along = g->velocity * 0.85f + (vec3){0, 0, g->speed};
        *e++ = (struct emitter){{0, 4, 0, 0.2f}, with_w(nozzle, 0.28f + 0.2f * g->boost), with_w(along - ship.z * 6, 0.15f), {0.2f, 0.55f, 1.3f, 0}};
        *e++ = (struct emitter){{0, 2, 0, 0}, with_w(tip, 0.45f), with_w(along - ship.z * 12, 0.022f), {0.4f, 0.7f, 1, 0}};
    }
    float drift = sine(g->time * 37.3f); // motes over the sea, to show the speed
    *e++ = (struct emitter){{0, 1, 0, 1}, {g->ship.x + 16 * drift, 3 + 2.5f * sine(g->time * 23.7f), 26, 1.5f}, {0, 0, 0, 0.045f}, {1, 0.6f, 0.3f, 0}};
    if (events & EVENT_RING)
        *e++ = (struct emitter){{0, 130, RING_RADIUS, 0.9f}, with_w(g->taken, 1.1f), {0, 0.5f, g->speed + 2.5f, 0.04f}, {1.6f, 0.95f, 0.3f, 3}};
    if (events & EVENT_CRASH) *e++ = (struct emitter){{0, 160, 0.3f, 7}, with_w(g->ship, 1.2f), {0, 3, g->speed, 0.1f}, {1.8f, 0.4f, 0.2f, 12}};
    for (e = list; e < list + EMITTERS; e++) e->first = next, next = (next + (unsigned)e->count) % (PARTICLES * 4096);
    gpu_move(&(struct bindings){frame, gpu_temporary(list, sizeof list), particles}, PARTICLES / 64);
}

// A mesh and where it is drawn.
struct batch { struct buffer mesh, instances; struct image *texture; };
enum { BATCHES = 7 };

static struct batch batch(struct buffer mesh, struct image *texture, const struct instance *list, int count) {
    return (struct batch){mesh, gpu_temporary(list, count * sizeof *list), texture};
}

// The rows from first to last, at a distance ahead.
static struct batch land(int first, int last, float z) {
    const int *rows = models.land_rows;
    struct buffer part = {(struct vertex *)models.land.data + rows[first], (rows[last] - rows[first]) * sizeof(struct vertex)};
    return batch(part, textures.rock, &(struct instance){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, z}, {1, 1, 1, 0.12f}}, 1);
}

// Things grow to their size at the far end of the course.
static float presence(float z) { return maxf(0.01f, smooth((VIEW_DISTANCE - z) / 50)); }

static void gather(const struct game *g, float flown, struct batch out[BATCHES]) {
    enum { NEAR, FAR, FAR_RING = 65, FAR_SPIRE = 85 };
    struct instance ship = ship_pose(g), rings[2][RINGS], spires[2][SPIRES];
    int ring_count[2] = {}, spire_count[2] = {}, row = flown / SEA_PERIOD * LAND_ROWS;
    for (const struct ring *r = g->rings; r < g->rings + RINGS; r++) {
        if (r->taken) continue;
        int range = r->at.z > FAR_RING;
        struct instance *i = &rings[range][ring_count[range]++];
        float size = RING_RADIUS * presence(r->at.z);
        *i = facing(r->at, (vec3){0, 0, 1}, 0.15f * g->time + r->at.x);
        i->x *= size, i->y *= size, i->z *= size, i->tint.w = 0.3f;
    }
    for (const struct spire *s = g->spires; s < g->spires + SPIRES; s++) {
        int range = s->at.z > FAR_SPIRE;
        vec3 x = (vec3){cosine(s->turn), 0, sine(s->turn)} * s->radius;
        vec3 colour = mix((vec3){0.85f, 0.25f, 0.85f}, (vec3){0.12f, 0.72f, 0.95f}, 3 * s->turn - 1);
        spires[range][spire_count[range]++] = (struct instance){x, {0, s->height * presence(s->at.z), 0}, {-x.z, 0, x.x}, s->at, with_w(colour, 0.7f)};
    }
    *out++ = batch(models.ship, textures.hull, &ship, 1);
    *out++ = batch(models.ring, textures.hull, rings[NEAR], ring_count[NEAR]);
    *out++ = batch(models.spire, textures.crystal, spires[NEAR], spire_count[NEAR]);
    *out++ = batch(models.far_ring, textures.hull, rings[FAR], ring_count[FAR]);
    *out++ = batch(models.far_spire, textures.crystal, spires[FAR], spire_count[FAR]);
    *out++ = land(row, LAND_ROWS, -flown);
    *out++ = land(0, row, SEA_PERIOD - flown);
}

// The sky and the sea cover the target and replace its depth, so nothing is cleared.
static void draw_world(struct buffer frame, const struct batch batches[BATCHES], bool upright) {
    gpu_draw(PROGRAM_sky, CULL_NONE, &(struct bindings){frame, .first = textures.sky}, 6, 1);
    if (upright) gpu_draw(PROGRAM_sea, CULL_NONE, &(struct bindings){frame, .first = textures.waves, .second = reflection}, 6, 1);
    for (const struct batch *b = batches; b < batches + BATCHES; b++)
        if (b->mesh.bytes && b->instances.bytes)
            gpu_draw(PROGRAM_solid, upright ? CULL_BACK : CULL_FRONT, &(struct bindings){frame, b->mesh, b->instances, b->texture},
                     b->mesh.bytes / sizeof(struct vertex), b->instances.bytes / sizeof(struct instance));
    gpu_draw(PROGRAM_spark, CULL_NONE, &(struct bindings){frame, .items = particles}, 6 * PARTICLES, 1);
}

static void filter(enum program program, struct Frame f, struct image *from, struct image *to, float step_x, float step_y) {
    f.screen.z = step_x, f.screen.w = step_y;
    gpu_pass(to);
    gpu_draw(program, CULL_NONE, &(struct bindings){gpu_temporary(&f, sizeof f), .first = from}, 3, 1);
}

void draw_frame(const struct game *g, unsigned events) {
    struct image *screen = gpu_begin();
    struct Frame f = look(g), mirrored = f;
    struct buffer frame = gpu_temporary(&f, sizeof f);
    struct batch batches[BATCHES];
    gather(g, f.clock.y, batches);
    move_particles(g, events, frame);

    mirrored.eye.w = -1;
    gpu_pass(reflection);
    draw_world(gpu_temporary(&mirrored, sizeof mirrored), batches, false);
    gpu_pass(screen);
    draw_world(frame, batches, true);

    filter(PROGRAM_bright, f, screen, bright, 1.0f / width, 1.0f / height);
    filter(PROGRAM_blur, f, bright, glow[0], 1.0f / GLOW_WIDTH, 0);
    filter(PROGRAM_blur, f, glow[0], glow[1], 0, 1.0f / GLOW_HEIGHT);
    filter(PROGRAM_shafts, f, glow[1], glow[0], 0, 0);
    filter(PROGRAM_glow, f, glow[0], screen, 0, 0);
    hud_draw(g, frame);
    gpu_show();
}
