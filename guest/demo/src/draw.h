// Everything that the game asks of a renderer.
#pragma once
#include "game.h"

bool draw_open(void);
// Draws and flips a frame. It waits for the display, which sets the game's pace.
void draw_frame(const struct game *);
