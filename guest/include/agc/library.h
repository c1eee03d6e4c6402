// The types and the most used functions of libSceAgc and libSceAgcDriver.
#pragma once
#include "../guest.h"

typedef struct { u32 offset, value; } AgcRegister;

// A command buffer belongs to the title. Packets grow up from the bottom, and data may grow down from the top.
typedef struct AgcCommands {
    u32 *bottom, *top, *up, *down;
    u8 (*refill)(struct AgcCommands *, u32 words, void *user);
    void *user;
    u32 reserved;
} AgcCommands;

typedef struct { const u32 *words; u32 count; u8 flags; } AgcSubmission;

typedef struct {
    AgcRegister geometry_control, stages;
    u32 dispatch_modifier;
    u16 user_data_start, user_data_end;
    u64 draw_modifier;
    AgcRegister output_primitive, user_vgprs;
} AgcSpecials;

// A shader's header. Until sceAgcCreateShader, each pointer is relative to its own field.
typedef struct {
    u32 magic, version;
    void *user_data, *code;
    AgcRegister *context, *registers;
    AgcSpecials *specials;
    u32 *inputs, *outputs;
    u32 header_bytes, code_bytes, constant_size, target, input_count;
    u16 scratch_words, output_count, specials_bytes;
    u8 type, context_count, register_count;
} AgcShader;

enum AgcShaderType { AGC_COMPUTE, AGC_PIXEL, AGC_VERTEX, AGC_HULL };
enum AgcPrimitive { AGC_POINTS = 1, AGC_LINES, AGC_LINE_STRIP, AGC_TRIANGLES, AGC_FAN, AGC_STRIP, AGC_RECTANGLES, AGC_PATCHES = 9 };
enum AgcIndexSize { AGC_INDEX16, AGC_INDEX32 };

// Each builder returns its packet, or null if the buffer is full.
BEGIN_C
int sceAgcInit(u32 version), sceAgcSuspendPoint(void);
int sceAgcCreateShader(AgcShader **, void *header, const void *code);
int sceAgcLinkShaders(AgcRegister context[34], AgcRegister config[3], AgcShader *hull, AgcShader *vertex, AgcShader *pixel, u32 primitive);
int sceAgcDriverSubmitDcb(const AgcSubmission *), sceAgcDriverSubmitAcb(u32 queue, const AgcSubmission *);

u32 *sceAgcDcbSetCxRegisterDirect(AgcCommands *, AgcRegister), *sceAgcDcbSetShRegisterDirect(AgcCommands *, AgcRegister);
u32 *sceAgcDcbSetUcRegisterDirect(AgcCommands *, AgcRegister);
u32 *sceAgcDcbSetCxRegistersIndirect(AgcCommands *, const AgcRegister *, u32 count);
u32 *sceAgcDcbSetShRegistersIndirect(AgcCommands *, const AgcRegister *, u32 count);
u32 *sceAgcDcbSetUcRegistersIndirect(AgcCommands *, const AgcRegister *, u32 count);
u32 *sceAgcCbSetShRegistersDirect(AgcCommands *, const AgcRegister *, u32 count);
u32 *sceAgcCbSetShRegisterRangeDirect(AgcCommands *, u32 offset, const u32 *values, u32 count);

u32 *sceAgcCbDispatch(AgcCommands *, u32 x, u32 y, u32 z, u32 modifier);
u32 *sceAgcDcbDispatchIndirect(AgcCommands *, u32 offset, u32 modifier);
u32 *sceAgcDcbDrawIndexAuto(AgcCommands *, u32 count, u64 modifier);
u32 *sceAgcDcbDrawIndex(AgcCommands *, u32 count, const void *indices, u64 modifier);
u32 *sceAgcDcbDrawIndirect(AgcCommands *, u32 offset, u64 modifier), *sceAgcDcbDrawIndexIndirect(AgcCommands *, u32 offset, u64 modifier);
u32 *sceAgcDcbSetBaseIndirectArgs(AgcCommands *, u32 compute, const void *base);
u32 *sceAgcDcbSetIndexSize(AgcCommands *, u8 size, u8 cache), *sceAgcDcbSetIndexBuffer(AgcCommands *, const void *);
u32 *sceAgcDcbSetIndexCount(AgcCommands *, u32), *sceAgcDcbSetNumInstances(AgcCommands *, u32);

u32 *sceAgcDcbDmaData(AgcCommands *, u8 engine, u8 to, u8 to_cache, u64 target, u8 from, u8 from_cache, u64 source, u32 bytes,
                      u8 wait, u8 confirm, u8 block);
u32 *sceAgcDcbEventWrite(AgcCommands *, u8 event, void *address);
u32 *sceAgcDcbAcquireMem(AgcCommands *, u8 engine, u32 targets, u32 caches, const void *base, u64 bytes, u32 poll_cycles);
u32 *sceAgcCbReleaseMem(AgcCommands *, u8 event, u16 caches, u8 to, u8 cache, volatile void *address, u8 kind, u64 data,
                        u16 gds_offset, u16 gds_words, u8 interrupt, u32 context);
u32 *sceAgcDcbSetFlip(AgcCommands *, int video, int buffer, int mode, int64_t argument);
u32 *sceAgcDcbWaitUntilSafeForRendering(AgcCommands *, int video, int buffer);
END_C
