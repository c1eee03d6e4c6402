// GPU memory, command buffers, and waiting for the GPU. The helpers are for one thread, and exit with a message if they fail.
#pragma once
#include "../check.h"
#include "library.h"

#define AGC_COUNT(array) (sizeof(array) / sizeof *(array))

static inline void agc_require(int ok, const char *what) {
    if (!ok) printf("FAIL %s\n", what), exit(1);
}

static inline u64 agc_align(u64 n, u64 unit) { return (n + unit - 1) / unit * unit; }

static inline u32 agc_float_bits(float f) { return __builtin_bit_cast(u32, f); }

// Weak, so that all the files of a binary share it.
__attribute__((weak)) u8 *agc_heap, *agc_heap_end;

// Returns zeroed GPU memory, which is never freed. It is aligned to 256 bytes, or to 64 KiB if it is that large.
static inline void *agc_alloc(size_t bytes) {
    enum { LARGE = 1 << 16, CHUNK = 1 << 18 };
    if (bytes >= LARGE) return gpu_memory(bytes, 0);
    bytes = agc_align(bytes, 256);
    if (bytes > (size_t)(agc_heap_end - agc_heap)) agc_heap = (u8 *)gpu_memory(CHUNK, 0), agc_heap_end = agc_heap + CHUNK;
    return (agc_heap += bytes) - bytes;
}

static inline void *agc_copy(const void *data, size_t bytes) { return memcpy(agc_alloc(bytes), data, bytes); }

static inline u8 agc_full(AgcCommands *cb, u32 words, void *user) { return agc_require(0, "the command buffer is full"), 0; }

// Returns an empty command buffer. The word above its top is its label: 1 while the GPU is working on it.
static inline AgcCommands *agc_commands(size_t bytes) {
    u32 *words = (u32 *)agc_alloc(bytes), *top = words + bytes / 4 - 4;
    AgcCommands *cb = (AgcCommands *)malloc(sizeof *cb);
    *cb = (AgcCommands){words, top, words, top, agc_full};
    return cb;
}

// Starts the library, and returns a command buffer that is large enough for a test.
static inline AgcCommands *agc_start(void) {
    agc_require(sceAgcInit(8) == 0, "sceAgcInit");
    return agc_commands(1 << 18);
}

// Copies data into the command buffer, where it lasts until agc_wait. It is aligned to 16 bytes.
static inline void *agc_embed(AgcCommands *cb, const void *data, size_t bytes) {
    size_t words = agc_align(bytes, 16) / 4;
    if (words > (size_t)(cb->down - cb->up)) agc_full(cb, words, 0);
    return memcpy(cb->down -= words, data, bytes);
}

static inline void agc_set_context(AgcCommands *cb, const AgcRegister *list, u32 count) {
    sceAgcDcbSetCxRegistersIndirect(cb, (AgcRegister *)agc_embed(cb, list, count * sizeof *list), count);
}

// Sets context registers: AGC_CONTEXT(cb, {offset, value}, ...).
#define AGC_CONTEXT(cb, ...) \
    do { \
        const AgcRegister list_[] = {__VA_ARGS__}; \
        agc_set_context(cb, list_, AGC_COUNT(list_)); \
    } while (0)

// Makes later work see the results of all earlier work.
static inline void agc_barrier(AgcCommands *cb) {
    enum { CS_PARTIAL_FLUSH = 7, PS_PARTIAL_FLUSH = 16, CACHE_FLUSH_AND_INV = 22, SHADER_CACHES = 0x3b1 };
    sceAgcDcbEventWrite(cb, CACHE_FLUSH_AND_INV, 0);
    sceAgcDcbEventWrite(cb, PS_PARTIAL_FLUSH, 0);
    sceAgcDcbEventWrite(cb, CS_PARTIAL_FLUSH, 0);
    sceAgcDcbAcquireMem(cb, 0, 0, SHADER_CACHES, 0, 0, 160);
}

// The selectors of sceAgcDcbDmaData.
enum { AGC_DMA_GDS = 1, AGC_DMA_VALUE, AGC_DMA_MEMORY };

static inline void agc_dma(AgcCommands *cb, u8 to, u64 target, u8 from, u64 source, u32 bytes) {
    sceAgcDcbDmaData(cb, 0, to, 0, target, from, 0, source, bytes, 0, 0, 1);
}

static inline void agc_fill(AgcCommands *cb, void *target, u32 value, u32 bytes) {
    agc_dma(cb, AGC_DMA_MEMORY, (u64)target, AGC_DMA_VALUE, value, bytes);
}

// Submits the buffer to the graphics queue, with a last packet that clears its label.
static inline void agc_submit(AgcCommands *cb) {
    enum { CACHE_FLUSH_AND_INV_TS = 0x14, ALL_CACHES = 0x70f, WRITE_32_BITS = 1, AFTER_CONFIRM = 3 };
    *cb->top = 1;
    sceAgcCbReleaseMem(cb, CACHE_FLUSH_AND_INV_TS, ALL_CACHES, 0, 0, cb->top, WRITE_32_BITS, 0, 0, 0, AFTER_CONFIRM, 0);
    AgcSubmission submission = {cb->bottom, (u32)(cb->up - cb->bottom)};
    agc_require(sceAgcDriverSubmitDcb(&submission) == 0, "sceAgcDriverSubmitDcb");
}

// Waits until the GPU is done with the buffer, and empties it.
static inline void agc_wait(AgcCommands *cb) {
    while (__atomic_load_n(cb->top, __ATOMIC_ACQUIRE)) sceKernelUsleep(500);
    cb->up = cb->bottom, cb->down = cb->top;
}

static inline void agc_finish(AgcCommands *cb) { agc_submit(cb), agc_wait(cb); }
