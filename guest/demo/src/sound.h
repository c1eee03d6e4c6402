// Music and effects, synthesised on a thread of their own.
#pragma once
#include "game.h"

void sound_open(void);
// Passes on a step's events.
void sound_follow(const struct game *, unsigned events);
