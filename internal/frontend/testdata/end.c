// Queues one linear frame and one block of sound, and at once ends as its argument says.
#include "check.h"
int sceVideoOutOpen(int, int, int, void *), sceVideoOutSubmitFlip(int, int, int, int64_t);
void sceVideoOutSetBufferAttribute2(void *, u64, u32, u32, u32, u64, u32, u64);
int sceVideoOutRegisterBuffers2(int, int, int, void *, int, void *, int, void *), sceKernelMunmap(void *, size_t);
int sceAudioOutInit(void), sceAudioOutOpen(int, int, int, u32, u32, u32), sceAudioOutOutput(int, void *);
enum { WIDTH = 100, HEIGHT = 50, PITCH = 128, BYTES = 0x10000 };

int main(int argc, char **argv) {
    u32 *buffer[4] = {gpu_memory(BYTES, 0)};
    u64 attribute[10];
    buffer[0][(HEIGHT - 1) * PITCH + WIDTH - 1] = 0x112233;
    int video = sceVideoOutOpen(0xff, 0, 0, 0);
    sceVideoOutSetBufferAttribute2(attribute, 0x8000000000000000, 1, WIDTH, HEIGHT, 0, 0, 0);
    sceVideoOutRegisterBuffers2(video, 0, 0, buffer, 1, attribute, 0, 0);
    sceVideoOutSubmitFlip(video, 0, 1, 0);

    short samples[256] = {[255] = 1234};
    sceAudioOutInit();
    sceAudioOutOutput(sceAudioOutOpen(0xff, 0, 0, 256, 48000, 0), samples);

    if (!strcmp(argv[1], "unmap")) sceKernelMunmap(buffer[0], BYTES);
    if (!strcmp(argv[1], "crash")) __builtin_trap();
    return 3;
}
