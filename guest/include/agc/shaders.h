// Shader headers for the RDNA code that the kit builds into a title, and binding them.
#pragma once
#include "../rdna_abi.h"
#include "commands.h"

// Declares a global symbol of the title's RDNA sources.
#define RDNA_CODE extern __attribute__((visibility("hidden"))) const u32

RDNA_CODE rdna_start[], rdna_end[];
__attribute__((weak)) u8 *agc_loaded_code;

// Returns the GPU's address of a symbol. The first call copies all the code to GPU memory.
static inline void *agc_code(const u32 *symbol) {
    if (!agc_loaded_code) agc_loaded_code = (u8 *)agc_copy(rdna_start, (u64)rdna_end - (u64)rdna_start);
    return agc_loaded_code + ((u64)symbol - (u64)rdna_start);
}

// What a shader compiler would say of a program. Fields left at 0 suit the entry points of rdna.h.
typedef struct {
    enum AgcShaderType type;
    const void *code; // in GPU memory, aligned to 256 bytes
    u32 wave64, user_words;
    u32 threads[3], lds_bytes;           // compute
    u32 params;                          // how many a vertex program exports, or a pixel program reads
    u32 stages;                          // vertex: VGT_SHADER_STAGES_EN, if it is not NGG passthrough
    u32 flat, inputs, exports, discards; // pixel: a bit for each flat parameter, SPI_PS_INPUT_ENA, SPI_SHADER_COL_FORMAT
} AgcProgram;

typedef struct {
    AgcShader header;
    AgcSpecials specials;
    AgcRegister registers[8], context[8];
    u32 semantics[32];
} AgcShaderFile;

#define AGC_LIST(list, count, ...) \
    do { \
        const AgcRegister list_[] = {__VA_ARGS__}; \
        memcpy(list, list_, sizeof list_), count = AGC_COUNT(list_); \
    } while (0)

// Asks for all the VGPRs, and flushes only 32-bit denormals.
static inline u32 agc_rsrc1(const AgcProgram *p) {
    enum { FLOAT_MODE = 0xc0 << 12, DX10_CLAMP = 1 << 21 };
    return (p->wave64 ? 63 : 31) | FLOAT_MODE | DX10_CLAMP;
}

// The count of user SGPRs has its top bit apart.
static inline u32 agc_rsrc2(const AgcProgram *p) { return (p->user_words & 31) << 1 | p->user_words >> 5 << 27; }

// User data is followed by the three group ids and the group's size, and v0 to v2 hold the thread's ids.
static inline void agc_describe_compute(AgcShaderFile *f, const AgcProgram *p) {
    enum { PGM = 0x20c, RSRC = 0x212, NUM_THREAD = 0x207, ALL_IDS = 0xf << 7 | 2 << 11, WAVE32 = 1 << 15 };
    AGC_LIST(f->registers, f->header.register_count, {PGM}, {PGM + 1}, {RSRC, agc_rsrc1(p)},
             {RSRC + 1, agc_rsrc2(p) | ALL_IDS | (p->lds_bytes + 511) / 512 << 15},
             {NUM_THREAD, p->threads[0]}, {NUM_THREAD + 1, p->threads[1] ?: 1}, {NUM_THREAD + 2, p->threads[2] ?: 1});
    f->specials.dispatch_modifier = p->wave64 ? 0 : WAVE32;
}

static inline void agc_describe_vertex(AgcShaderFile *f, const AgcProgram *p) {
    enum { PGM = 0xc8, RSRC = 0x8a, VS_OUT_CONFIG = 0x1b1, IDX_FORMAT = 0x1c2, POS_FORMAT = 0x1c3, VS_OUT_CNTL = 0x207 };
    enum { GE_CNTL = 0x25b, STAGES_EN = 0x2d5, GS_OUT_PRIM_TYPE = 0x29b, USER_VGPR_EN = 0x262 };
    enum { PASSTHROUGH = 0x02002000, WAVE32 = 1 << 22, ALL_ES_VGPRS = 3 << 16, NO_PARAMS = 1 << 7 };
    AGC_LIST(f->registers, f->header.register_count, {PGM}, {PGM + 1}, {RSRC, agc_rsrc1(p)},
             {RSRC + 1, agc_rsrc2(p) | ALL_ES_VGPRS | (p->lds_bytes + 511) / 512 << 19});
    AGC_LIST(f->context, f->header.context_count, {VS_OUT_CONFIG, p->params ? (p->params - 1) << 1 : NO_PARAMS},
             {IDX_FORMAT, 1}, {POS_FORMAT, 4}, {VS_OUT_CNTL, 0});
    f->specials = (AgcSpecials){
        .geometry_control = {GE_CNTL, 64 | 64 << 9},
        .stages = {STAGES_EN, p->stages ?: PASSTHROUGH | (p->wave64 ? 0 : WAVE32)},
        .output_primitive = {GS_OUT_PRIM_TYPE, 2},
        .user_vgprs = {USER_VGPR_EN},
    };
    for (u32 i = 0; i < p->params; i++) f->semantics[i] = i | i << 8 | 4 << 16;
    f->header.output_count = p->params;
}

enum { AGC_EXPORT_FP16 = 4, AGC_EXPORT_32 = 9 }; // for each four bits of exports

static inline void agc_describe_pixel(AgcShaderFile *f, const AgcProgram *p) {
    enum { PGM = 0x8, RSRC = 0xa, INPUT_ENA = 0x1b3, INPUT_ADDR, IN_CONTROL = 0x1b6, COL_FORMAT = 0x1c5 };
    enum { CB_SHADER_MASK = 0x8f, DB_SHADER_CONTROL = 0x203, WAVE32 = 1 << 15, EARLY_THEN_LATE_Z = 1 << 4, KILL = 1 << 6 };
    u32 inputs = p->inputs ?: RDNA_PIXEL_INPUTS, exports = p->exports ?: AGC_EXPORT_32, mask = 0;
    for (u32 target = 0xf; target; target <<= 4) mask |= exports & target ? target : 0;
    AGC_LIST(f->registers, f->header.register_count, {PGM}, {PGM + 1}, {RSRC, agc_rsrc1(p)}, {RSRC + 1, agc_rsrc2(p)});
    AGC_LIST(f->context, f->header.context_count, {INPUT_ENA, inputs}, {INPUT_ADDR, inputs},
             {IN_CONTROL, p->params | (p->wave64 ? 0 : WAVE32)}, {COL_FORMAT, exports}, {CB_SHADER_MASK, mask},
             {DB_SHADER_CONTROL, (u32)EARLY_THEN_LATE_Z | (p->discards ? KILL : 0)});
    for (u32 i = 0; i < p->params; i++) f->semantics[i] = i | 4 << 16 | (p->flat >> i & 1) << 22;
    f->header.input_count = p->params;
}

#define AGC_POINT(field, target) ((field) = (__typeof__(field))((u8 *)(target) - (u8 *)&(field)))

static inline AgcShader *agc_shader(AgcProgram p) {
    AgcShaderFile *f = (AgcShaderFile *)agc_alloc(sizeof *f);
    AgcShader *s = &f->header;
    *s = (AgcShader){.magic = 0x34333231, .version = 0x18, .header_bytes = sizeof *f, .specials_bytes = sizeof f->specials, .type = (u8)p.type};
    p.user_words = p.user_words ?: RDNA_USER_WORDS;
    (p.type == AGC_COMPUTE ? agc_describe_compute : p.type == AGC_PIXEL ? agc_describe_pixel : agc_describe_vertex)(f, &p);
    AGC_POINT(s->registers, f->registers), AGC_POINT(s->context, f->context), AGC_POINT(s->specials, &f->specials);
    AGC_POINT(s->inputs, f->semantics), AGC_POINT(s->outputs, f->semantics);
    agc_require(sceAgcCreateShader(&s, f, p.code) == 0, "sceAgcCreateShader");
    return s;
}

// Creates a shader from a symbol and more of AgcProgram's fields: AGC_SHADER(AGC_COMPUTE, blur, .threads = {8, 8}).
#define AGC_SHADER(stage, symbol, ...) agc_shader((AgcProgram){.type = stage, .code = agc_code(symbol), __VA_ARGS__})

static inline void agc_user_data(AgcCommands *cb, enum AgcShaderType stage, const void *data, size_t bytes) {
    static const u32 first[] = {[AGC_COMPUTE] = 0x240, [AGC_PIXEL] = 0xc, [AGC_VERTEX] = 0x8c, [AGC_HULL] = 0x10c};
    if (bytes) sceAgcCbSetShRegisterRangeDirect(cb, first[stage], (const u32 *)data, bytes / 4);
}

static inline void agc_bind(AgcCommands *cb, const AgcShader *s) {
    sceAgcCbSetShRegistersDirect(cb, s->registers, s->register_count);
    if (s->context_count) sceAgcDcbSetCxRegistersIndirect(cb, s->context, s->context_count);
}

static inline void agc_dispatch(AgcCommands *cb, const AgcShader *s, const void *user_data, size_t bytes, u32 x, u32 y, u32 z) {
    agc_bind(cb, s);
    agc_user_data(cb, AGC_COMPUTE, user_data, bytes);
    sceAgcCbDispatch(cb, x, y, z, s->specials->dispatch_modifier);
}

// Links and binds the programs of a draw. With no pixel program, it draws only depth and stencil.
static inline void agc_bind_graphics(AgcCommands *cb, AgcShader *vertex, AgcShader *pixel, enum AgcPrimitive primitive) {
    enum { COL_FORMAT = 0x1c5, CB_SHADER_MASK = 0x8f, DB_SHADER_CONTROL = 0x203 };
    AgcRegister context[34], config[3];
    agc_require(sceAgcLinkShaders(context, config, 0, vertex, pixel, primitive) == 0, "sceAgcLinkShaders");
    agc_set_context(cb, context, AGC_COUNT(context));
    sceAgcDcbSetUcRegistersIndirect(cb, (AgcRegister *)agc_embed(cb, config, sizeof config), AGC_COUNT(config));
    agc_bind(cb, vertex);
    if (pixel)
        agc_bind(cb, pixel);
    else
        AGC_CONTEXT(cb, {COL_FORMAT}, {CB_SHADER_MASK}, {DB_SHADER_CONTROL});
}
