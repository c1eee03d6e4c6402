// The rules of the game. They know nothing of pixels, sound or the console.
//
// The world is in metres: x is right, y is up from the sea, and z is ahead of the ship. The ship
// stays at z = 0 while the world comes toward it.
#pragma once
#include "maths.h"
#include <stdbool.h>

enum { STEPS_PER_SECOND = 60, RINGS = 8, SPIRES = 40, FULL_SHIELDS = 3 };
#define DT (1.0f / STEPS_PER_SECOND)
#define RING_RADIUS 1.5f
#define VIEW_DISTANCE 200.0f

struct controls {
    float x, y; // from -1 to 1; right and up are positive
    bool boost;
};

struct ring { vec3 at; bool passed, taken; };
struct spire { vec3 at; float radius, height, turn; bool passed; };

// What happened in a step.
enum event { EVENT_START = 1, EVENT_RING = 2, EVENT_MISS = 4, EVENT_CRASH = 8, EVENT_GAME_OVER = 16 };

struct game {
    bool autopilot; // flies until the player touches the controls
    float time, distance, speed;
    vec3 ship, velocity, camera;
    float roll;  // in turns
    float boost; // from 0 to 1
    float shock; // 1 at a crash, then fading
    float wait;  // seconds until the controls count again, after a game
    int score, best, streak, shields;
    struct ring rings[RINGS];
    struct spire spires[SPIRES];
    vec3 taken; // where the last ring was
    uint32_t seed;
};

void game_start(struct game *);
// Advances by one step, and returns its events.
unsigned game_step(struct game *, struct controls);
