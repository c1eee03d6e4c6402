// Opens a window, and ends when the mouse has been dragged with its right button and the wheel turned.
#include "check.h"
int sceVideoOutOpen(int, int, int, void *), sceMouseOpen(int, int, int, void *), sceMouseRead(int, void *, int);

int main(void) {
    struct { u64 time; int connected, buttons, x, y, wheel, tilt, reserved[2]; } sample;
    int x = 0, y = 0, mouse = sceMouseOpen(0x10000000, 0, 0, 0);
    sceVideoOutOpen(0xff, 0, 0, 0);
    for (;; sceKernelUsleep(1000)) {
        if (sceMouseRead(mouse, &sample, 1) != 1) continue;
        if (sample.buttons == 2) x += sample.x, y += sample.y;
        if (sample.wheel) return printf("dragged %d,%d and turned %d\n", x, y, sample.wheel) < 0;
    }
}
