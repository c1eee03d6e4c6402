#include "rdna.h"

PIXEL_SHADER(plain, u32) { return PARAMETER(0); }
