// Flips one buffer for ever. Its format is argv[1]. The CPU fills its upper half with the 64 bits
// of argv[2], and the GPU draws its lower half if there is an argv[3].
#include "agc.h"

int sceVideoOutOpen(int, int, int, void *), sceVideoOutWaitVblank(int), sceVideoOutIsFlipPending(int);
void sceVideoOutSetBufferAttribute2(void *, u64, u32, u32, u32, u64, u32, u64);
int sceVideoOutRegisterBuffers2(int, int, int, void *, int, void *, int, void *);
unsigned long long strtoull(const char *, char **, int);

RDNA_CODE lower_half[], orange[];

int main(int argc, char **argv) {
    enum { WIDTH = 640, HEIGHT = 360, LINEAR = 1, VSYNC = 1 };
    AgcCommands *cb = agc_start();
    u64 format = strtoull(argv[1], 0, 16), pattern = strtoull(argv[2], 0, 16), attribute[10];
    u32 bytes = WIDTH * HEIGHT * (format >> 62 == 3 ? 8 : 4);
    AgcImage image = agc_image((AgcImage){.format = AGC_RGBA8, .width = WIDTH, .height = 2 * HEIGHT});
    for (u32 i = 0; i < bytes / 16; i++) ((u64 *)image.memory)[i] = pattern;
    image.height = HEIGHT;

    int video = sceVideoOutOpen(255, 0, 0, 0);
    void *buffers[4] = {image.memory};
    sceVideoOutSetBufferAttribute2(attribute, format, LINEAR, WIDTH, HEIGHT, 0, 0, 0);
    agc_require(sceVideoOutRegisterBuffers2(video, 0, 0, buffers, 1, attribute, 0, 0) == 0, "sceVideoOutRegisterBuffers2");
    if (argc > 3) {
        agc_color_targets(cb, &image, 1);
        agc_viewport(cb, WIDTH, HEIGHT);
        agc_bind_graphics(cb, AGC_SHADER(AGC_VERTEX, lower_half), AGC_SHADER(AGC_PIXEL, orange), AGC_STRIP);
        sceAgcDcbDrawIndexAuto(cb, 4, 0);
    }
    for (;;) {
        sceAgcDcbSetFlip(cb, video, 0, VSYNC, 0);
        agc_finish(cb);
        do sceVideoOutWaitVblank(video);
        while (sceVideoOutIsFlipPending(video));
        sceKernelUsleep(50000);
    }
}
