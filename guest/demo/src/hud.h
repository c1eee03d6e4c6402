// The text over the picture.
#pragma once
#include "game.h"
#include "gpu.h"

void hud_open(float aspect);
void hud_draw(const struct game *, struct buffer frame);
