// Pushes a ramp through a queue of two grains, and checks that the pushes take as long as the sound.
#include "check.h"
int sceAudioOut2Initialize(void), sceAudioOut2ContextResetParam(void *), sceAudioOut2ContextCreate(void *, void *, size_t, u64 *);
int sceAudioOut2PortCreate(u64, void *, u64 *), sceAudioOut2PortSetAttributes(u64, void *, u32);
int sceAudioOut2ContextAdvance(u64), sceAudioOut2ContextPush(u64, u32);
u64 sceKernelGetProcessTime(void);
enum { GRAIN = 512, GRAINS = 20 };

int main(void) {
    u32 settings[16], format[16] = {0, 0x201, 48000};
    u64 context, port;
    short samples[GRAIN][2];
    void *address = samples;
    struct { u64 id; void *value; size_t size; } attribute = {0, &address, sizeof address};
    sceAudioOut2Initialize(), sceAudioOut2ContextResetParam(settings);
    settings[3] = 2;
    RETURNS(sceAudioOut2ContextCreate(settings, 0, 0, &context), 0);
    RETURNS(sceAudioOut2PortCreate(context, format, &port), 0);
    u64 start = sceKernelGetProcessTime();
    for (int at = 0; at < GRAINS * GRAIN; at += GRAIN) {
        for (int i = 0; i < GRAIN; i++) samples[i][0] = at + i + 1, samples[i][1] = -(at + i + 1);
        RETURNS(sceAudioOut2PortSetAttributes(port, &attribute, 1) | sceAudioOut2ContextAdvance(context) | sceAudioOut2ContextPush(context, 1), 0);
    }
    CHECK(sceKernelGetProcessTime() - start >= (GRAINS - 3) * GRAIN * 1000000L / 48000, 1);
    return verdict();
}
