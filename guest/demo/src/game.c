#include "game.h"

#define BEST_MULTIPLIER 10
#define BEHIND -8.0f // where things have left the picture
#define COURSE_LENGTH (VIEW_DISTANCE - BEHIND)

// The line that the rings follow, at a distance ahead of the ship.
static vec3 course(const struct game *g, float z) {
    float along = g->distance + z;
    return (vec3){4.5f * sine(along / 170) + 2 * sine(along / 71), 2.7f + sine(along / 113), z};
}

static void place_spire(struct game *g, struct spire *s, float z) {
    float side = between(&g->seed, -1, 1), away = 4 + 45 * side * side;
    *s = (struct spire){
        .at = {course(g, z).x + (side < 0 ? -away : away), 0, z},
        .radius = between(&g->seed, 0.9f, 1.4f) + away / 20,
        .height = between(&g->seed, 4, 9) + away / 5,
        .turn = between(&g->seed, 0, 1),
    };
}

void game_start(struct game *g) {
    *g = (struct game){.autopilot = true, .speed = 26, .shields = FULL_SHIELDS, .seed = 2782558811};
    g->ship = course(g, 0);
    g->camera = g->ship + (vec3){0, 1.5f, -6.5f};
    for (int i = 0; i < RINGS; i++) g->rings[i].at = course(g, 14 + i * COURSE_LENGTH / RINGS);
    for (int i = 0; i < SPIRES; i++) place_spire(g, &g->spires[i], i * COURSE_LENGTH / SPIRES);
}

static struct controls autopilot(const struct game *g) {
    vec3 miss = course(g, 7) - g->ship;
    return (struct controls){clampf(miss.x * 0.5f, -1, 1), clampf(miss.y * 0.6f, -1, 1), sine(g->time / 9) < -0.7f};
}

static void fly(struct game *g, struct controls c) {
    g->boost += (c.boost - g->boost) * 4 * DT;
    float cruise = 26 + (g->autopilot ? 0 : minf(g->score / 400.0f, 20));
    g->speed += (cruise * (1 + 0.6f * g->boost) - g->speed) * 2 * DT;
    g->distance += g->speed * DT;
    g->velocity += ((vec3){14 * c.x, 8 * c.y, 0} - g->velocity) * 6 * DT;
    g->ship += g->velocity * DT;
    g->ship.x = clampf(g->ship.x, -14, 14);
    g->ship.y = clampf(g->ship.y, 0.6f, 5);
    g->roll += (-g->velocity.x / 140 - g->roll) * 10 * DT;
    g->camera += (g->ship + (vec3){0, 1.5f, -6.5f - 1.5f * g->boost} - g->camera) * 7 * DT;
}

static unsigned move_ring(struct game *g, struct ring *r) {
    if ((r->at.z -= g->speed * DT) < BEHIND) *r = (struct ring){.at = course(g, r->at.z + COURSE_LENGTH)};
    if (r->passed || r->at.z > 0) return 0;
    r->passed = true;
    vec3 miss = r->at - g->ship;
    if (miss.x * miss.x + miss.y * miss.y > RING_RADIUS * RING_RADIUS) {
        g->streak = 0;
        return EVENT_MISS;
    }
    r->taken = true;
    g->score += (int)minf(++g->streak, BEST_MULTIPLIER) * (g->boost > 0.5f ? 20 : 10);
    g->taken = r->at;
    return EVENT_RING;
}

static unsigned move_spire(struct game *g, struct spire *s) {
    if ((s->at.z -= g->speed * DT) < BEHIND) place_spire(g, s, s->at.z + COURSE_LENGTH);
    if (s->passed || s->at.z > 0) return 0;
    s->passed = true;
    if (g->autopilot || g->ship.y > s->height || absf(s->at.x - g->ship.x) > s->radius + 0.6f) return 0;
    s->height = 0.7f; // it shatters, and so does not hide the ship
    g->shock = 1, g->streak = 0, g->speed *= 0.4f;
    if (--g->shields > 0) return EVENT_CRASH;
    if (g->score > g->best) g->best = g->score;
    g->autopilot = true, g->wait = 2;
    return EVENT_CRASH | EVENT_GAME_OVER;
}

unsigned game_step(struct game *g, struct controls c) {
    unsigned events = 0;
    g->time += DT;
    g->shock = maxf(0, g->shock - 2 * DT);
    g->wait = maxf(0, g->wait - DT);
    if (g->autopilot && g->wait == 0 && (c.x != 0 || c.y != 0 || c.boost)) {
        g->autopilot = false, g->score = 0, g->streak = 0, g->shields = FULL_SHIELDS;
        events |= EVENT_START;
    }
    fly(g, g->autopilot ? autopilot(g) : c);
    for (int i = 0; i < RINGS; i++) events |= move_ring(g, &g->rings[i]);
    for (int i = 0; i < SPIRES; i++) events |= move_spire(g, &g->spires[i]);
    return events;
}
