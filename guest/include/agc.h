// libSceAgc, and the helpers that a title keeps around it. Register fields are those of AMD's gfx10.
#pragma once
#include "agc/commands.h"
#include "agc/descriptors.h"
#include "agc/shaders.h"
#include "agc/targets.h"
