// The textures, which are painted when the game starts.
#pragma once
#include "gpu.h"
#include "maths.h"

struct textures { struct image *sky, *waves, *rock, *crystal, *hull; };

void make_textures(struct textures *);
// Makes a texture from a function of u and v. The size is a power of two, up to 2048 by 512.
struct image *paint(int width, int height, int levels, bool repeats, vec4 (*colour)(float u, float v));
