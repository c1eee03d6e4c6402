// Uses libSceAgcDriver's queues, events and flips. The first argument picks the part.
#include "agc.h"

int sceAgcDriverSubmitMultiDcbs(u32 **, u32 *, u32), sceAgcDriverSubmitMultiAcbs(u32 queue, u32 **, u32 *, u32);
int sceAgcDriverAddEqEvent(u64, int, u64), sceAgcDriverDeleteEqEvent(u64, int), sceAgcDriverGetEqEventType(void *), sceAgcDriverGetEqContextId(void *);
int sceAgcDriverWaitUntilSafeForRendering(u32 **, u32, u32, int, int), sceAgcDriverGetWaitRenderingPacketSizeInDwords(void);
int sceAgcDriverQueryResourceRegistrationUserMemoryRequirements(u64 *), sceAgcDriverInitResourceRegistration(void);
int sceAgcDriverGetResourceRegistrationMaxNameLength(void), sceAgcDriverGetDefaultOwner(void), sceAgcDriverRegisterDefaultOwner(void);
int sceAgcDriverRegisterOwner(void), sceAgcDriverRegisterResource(void), sceAgcDriverUnregisterResource(void);
int sceAgcDriverUnregisterOwnerAndResources(void), sceAgcDriverUnregisterAllResourcesForOwner(void);
int sceAgcDriverGetReservedDmemForAgc(u64 *, u32 *);
u8 sceAgcDriverIsCaptureInProgress(void);
u32 *sceAgcDcbWaitRegMem(AgcCommands *, u8 wide, u8 test, u8 op, u8 cache, volatile void *, u64 reference, u64 mask, u32 cycles);
u32 *sceAgcAcbWaitRegMem(AgcCommands *, u8 wide, u8 test, u8 cache, volatile void *, u64 reference, u64 mask, u32 cycles);
int sceKernelCreateEqueue(u64 *, const char *), sceKernelWaitEqueue(u64, void *, int, int *, u32 *);
int sceVideoOutOpen(int, int, int, void *), sceVideoOutIsFlipPending(int), sceVideoOutSubmitFlip(int, int, int, int64_t);
int sceVideoOutGetFlipStatus(int, void *), sceVideoOutRegisterBuffers2(int, int, int, void *, int, void *, int, void *);
void sceVideoOutSetBufferAttribute2(void *, u64, u32, u32, u32, u64, u32, u64);

RDNA_CODE trail[];

enum { EQUAL = 3, WRITE_32_BITS = 1, INTERRUPT = 2, END_OF_PIPE = 0x28 };

static u32 words_of(AgcCommands *cb) { return cb->up - cb->bottom; }

static void release(AgcCommands *cb, volatile u32 *label, u32 value, u8 interrupt, u32 context) {
    sceAgcCbReleaseMem(cb, END_OF_PIPE, 0, 0, 0, label, WRITE_32_BITS, value, 0, 0, interrupt, context);
}

// The graphics queue waits for a compute queue, which waits for a second one, which waits for the CPU.
static void queues(AgcCommands *cb) {
    volatile u32 *label = agc_alloc(16), *data = agc_alloc(64);
    AgcCommands *tail = agc_commands(1024), *first = agc_commands(1024), *second = agc_commands(1024);
    struct { u64 ident; short filter; u16 flags; u32 more; u64 data, user; } event;
    u64 queue;
    int count;
    RETURNS(sceKernelCreateEqueue(&queue, "gpu"), 0);
    RETURNS(sceAgcDriverAddEqEvent(queue, 0x40, 99), 0);

    sceAgcDcbWaitRegMem(cb, 0, EQUAL, 0, 0, label + 2, 1, ~0u, 160);
    agc_dma(tail, AGC_DMA_MEMORY, (u64)(data + 8), AGC_DMA_MEMORY, (u64)data, 32);
    release(tail, label + 3, 1, INTERRUPT, 1234);
    RETURNS(sceAgcDriverSubmitMultiDcbs((u32 *[]){cb->bottom, tail->bottom}, (u32[]){words_of(cb), words_of(tail)}, 2), 0);
    sceAgcAcbWaitRegMem(first, 0, EQUAL, 0, label + 1, 1, ~0u, 160);
    release(first, label + 2, 1, 0, 0);
    RETURNS(sceAgcDriverSubmitAcb(0x20, &(AgcSubmission){first->bottom, words_of(first)}), 0);
    sceAgcAcbWaitRegMem(second, 0, EQUAL, 0, label, 1, ~0u, 160);
    release(second, label + 1, 1, 0, 0);
    RETURNS(sceAgcDriverSubmitMultiAcbs(0x58, &second->bottom, (u32[]){words_of(second)}, 1), 0);

    RETURNS(sceKernelWaitEqueue(queue, &event, 1, &count, (u32[]){20000}), 0x8002003c);
    CHECK(label[1] + label[2] + label[3], 0);
    data[7] = 77, label[0] = 1;
    RETURNS(sceKernelWaitEqueue(queue, &event, 1, &count, 0), 0);
    CHECK(label[3], 1);
    CHECK(data[15], 77);
    CHECK(event.filter, -14);
    CHECK(event.user, 99);
    RETURNS(sceAgcDriverGetEqEventType(&event), 0x40);
    RETURNS(sceAgcDriverGetEqContextId(&event), 1234);
    RETURNS(sceAgcDriverDeleteEqEvent(queue, 0x40), 0);
    RETURNS(sceAgcDriverDeleteEqEvent(queue, 0x40), 0x80020002);
}

static void debugger(AgcCommands *cb) {
    int (*refused[])(void) = {
        sceAgcDriverInitResourceRegistration, sceAgcDriverGetResourceRegistrationMaxNameLength, sceAgcDriverGetDefaultOwner,
        sceAgcDriverRegisterDefaultOwner, sceAgcDriverRegisterOwner, sceAgcDriverRegisterResource, sceAgcDriverUnregisterResource,
        sceAgcDriverUnregisterOwnerAndResources, sceAgcDriverUnregisterAllResourcesForOwner,
    };
    u64 value = 1;
    u32 size;
    for (u32 i = 0; i < AGC_COUNT(refused); i++) RETURNS(refused[i](), 0x8a6c9018);
    RETURNS(sceAgcDriverQueryResourceRegistrationUserMemoryRequirements(&value), 0x8a6c9018);
    CHECK(value, 0);
    CHECK(sceAgcDriverIsCaptureInProgress(), 0);
    RETURNS(sceAgcDriverGetReservedDmemForAgc(&value, &size), 0);
    CHECK(value, 0xfe0040000);
    CHECK(size, 0x1b0000);
}

enum { WIDTH = 64, HEIGHT = 32 };

static int open_video(u32 *first, u32 *second) {
    struct { u32 *pixels; u64 unused[3]; } buffers[] = {{first}, {second}};
    u64 attribute[16];
    int video = sceVideoOutOpen(0xff, 0, 0, 0);
    sceVideoOutSetBufferAttribute2(attribute, 0x8000000022000000, 1, WIDTH, HEIGHT, 0, 0, 0);
    RETURNS(sceVideoOutRegisterBuffers2(video, 0, 0, buffers, 2, attribute, 0, 0), 0);
    return video;
}

// Submits more flips than VideoOut's queue holds, without waiting for any.
static void ahead(AgcCommands *cb) {
    enum { FLIPS = 24 };
    u64 status[16];
    int video = open_video(gpu_memory(1 << 16, 0), gpu_memory(1 << 16, 0));
    for (int i = 0; i < FLIPS; i++) {
        u32 *words = sceAgcDcbSetFlip(cb, video, i % 2, 1, i);
        RETURNS(sceAgcDriverSubmitDcb(&(AgcSubmission){words, cb->up - words}), 0);
    }
    while (sceVideoOutIsFlipPending(video) > 0) sceKernelUsleep(500);
    sceVideoOutGetFlipStatus(video, status);
    CHECK(status[0], FLIPS);
}

// Each frame adds the CPU's number for it to every word of a sum that only the GPU has, and shows the sum.
// Odd frames flip in the command buffer. For even ones, the CPU marks the corner and flips.
static void frames(AgcCommands *cb) {
    enum { BYTES = 4 * WIDTH * HEIGHT, FRAMES = 6 };
    u32 *buffers[] = {gpu_memory(1 << 16, 0), gpu_memory(1 << 16, 0)};
    u64 status[16];
    int video = open_video(buffers[0], buffers[1]);
    u32 *sum = gpu_memory(1 << 16, 0);
    struct { AgcBuffer sum; u32 *number; } arguments = {agc_raw_buffer(sum, BYTES), agc_alloc(4)};
    agc_dispatch(cb, AGC_SHADER(AGC_COMPUTE, trail, .threads = {WIDTH}, .user_words = 6), &arguments, sizeof arguments, 0, 0, 0);
    for (int frame = 1; frame <= FRAMES; frame++) {
        int buffer = frame % 2;
        *arguments.number = frame;
        RETURNS(sceAgcDriverWaitUntilSafeForRendering(&cb->up, sceAgcDriverGetWaitRenderingPacketSizeInDwords(), 0, video, buffer), 0);
        sceAgcCbDispatch(cb, HEIGHT, 1, 1, 1 << 15); // with the registers that the first frame set
        agc_barrier(cb);
        agc_dma(cb, AGC_DMA_MEMORY, (u64)buffers[buffer], AGC_DMA_MEMORY, (u64)sum, BYTES);
        if (buffer) sceAgcDcbSetFlip(cb, video, buffer, 1, frame);
        agc_finish(cb);
        if (!buffer) buffers[0][0] = 0xff00, sceVideoOutSubmitFlip(video, buffer, 1, frame);
        while (sceVideoOutIsFlipPending(video) > 0) sceKernelUsleep(500);
        sceVideoOutGetFlipStatus(video, status);
        CHECK(status[0], frame);
        CHECK(status[3], frame);
    }
}

static void unknown(AgcCommands *cb) {
    sceAgcDcbSetNumInstances(cb, 7);
    *cb->up++ = 0xc000ee00, *cb->up++ = 0;
    agc_finish(cb);
}

static void failing(AgcCommands *cb) {
    sceAgcDcbSetUcRegisterDirect(cb, (AgcRegister){0x242, AGC_TRIANGLES});
    sceAgcDcbDrawIndexAuto(cb, 3, 0);
    sceAgcCbDispatch(cb, 1, 1, 1, 0);
    agc_finish(cb);
    CHECK(*cb->top, 0);
}

int main(int argc, char **argv) {
    static const struct { const char *name; void (*run)(AgcCommands *); } parts[] = {
        {"queues", queues}, {"debugger", debugger}, {"ahead", ahead}, {"frames", frames}, {"unknown", unknown}, {"failing", failing},
    };
    for (u32 i = 0; i < AGC_COUNT(parts); i++)
        if (strcmp(argv[1], parts[i].name) == 0) parts[i].run(agc_start());
    return verdict();
}
