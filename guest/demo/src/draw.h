// Draws the game.
#pragma once
#include "game.h"

bool draw_open(int width, int height);
// Draws the state after a step, whose events they are.
void draw_frame(const struct game *, unsigned events);
