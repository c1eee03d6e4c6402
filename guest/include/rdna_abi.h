// What the entry points of rdna.h expect of the title that runs them.
#pragma once

#define RDNA_USER_WORDS 16
// SPI_PS_INPUT_ADDR: the perspective barycentrics at the centre, the position, and the front face.
#define RDNA_PIXEL_INPUTS 0x1f02
