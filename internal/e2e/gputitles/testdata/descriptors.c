// Descriptors that are chosen at run time, that have another type than the instruction, or that are garbage.
#include "agc.h"
#include "random.h"

RDNA_CODE by_control_flow[], by_lane[], by_index[], by_pointer[], buffer_by_index[], store_by_index[], any_type[], not_taken[];
RDNA_CODE whole_target[], pixel_by_index[], pixel_by_control_flow[];

enum { GROUPS = 2, THREADS = 64 * GROUPS, SIZE = 4, TEXTURES = 4, SAMPLERS = 3 };

static AgcCommands *cb;
static struct { AgcBuffer table; AgcTexture *textures; AgcSampler *samplers; u32 *keys; float (*out)[4]; } job;

// A texel's red is its texture's number. Its green is its column, and its blue is its slice.
static u32 texel(u32 number, u32 x, u32 slice) { return 0xff000000 | slice << 16 | x << 8 | number; }

static AgcTexture texture(u32 number, AgcImage shape) {
    shape.format = AGC_RGBA8, shape.width = SIZE, shape.height = shape.height ?: SIZE;
    AgcImage image = agc_image(shape);
    for (u32 slice = 0; slice < image.slices; slice++)
        for (u32 i = 0; i < SIZE * image.height; i++) *(u32 *)agc_texel(&image, i % SIZE, i / SIZE, slice, 0) = texel(number, i % SIZE, slice);
    return agc_texture(&image);
}

// The shaders sample at 1.375, in the sixth column of four.
static const struct { u32 wrap, column; } wraps[SAMPLERS] = {{AGC_REPEAT, 1}, {AGC_MIRROR, 2}, {AGC_CLAMP, 3}};

static u32 sampled(u32 number, u32 sampler) { return texel(number, wraps[sampler].column, 0); }

static u32 answer(u32 thread) {
    u32 packed = 0;
    for (int c = 0; c < 4; c++) packed |= (u32)(job.out[thread][c] * 255 + 0.5f) << 8 * c;
    return packed;
}

// Texture i has the number i + 1. They are of two types.
static void open_job(u32 textures) {
    job.textures = agc_alloc(1 << 16), job.samplers = agc_alloc(1 << 16);
    job.keys = agc_alloc(4 * THREADS), job.out = agc_alloc(16 * THREADS);
    for (u32 i = 0; i < textures; i++) job.textures[i] = texture(i + 1, (AgcImage){.type = i % 4 == 3 ? AGC_2D_ARRAY : AGC_2D});
    for (u32 i = 0; i < SAMPLERS; i++) job.samplers[i] = agc_sampler(wraps[i].wrap, AGC_NEAREST, 0);
    job.table = agc_raw_buffer(job.textures, textures * sizeof(AgcTexture));
}

static void run(const u32 *code) {
    memset(job.out, 0, 16 * THREADS);
    agc_dispatch(cb, AGC_SHADER(AGC_COMPUTE, code, .threads = {64}), &job, sizeof job, GROUPS, 1, 1);
    agc_finish(cb);
}

static void garble(void *at, size_t bytes) {
    for (u32 i = 0; i < bytes / 4; i++) ((u32 *)at)[i] = random32();
}

static void control_flow(void) {
    open_job(TEXTURES);
    for (u32 i = 0; i < THREADS; i++) job.keys[i] = i / 32;
    run(by_control_flow);
    for (u32 i = 0; i < THREADS; i++) CHECK(answer(i), sampled(job.keys[i] % 2 ? 2 : 3, 0));

    // The arm that no wave takes is garbage.
    garble(&job.textures[1], sizeof(AgcTexture));
    memset(job.keys, 0, 4 * THREADS);
    run(by_control_flow);
    for (u32 i = 0; i < THREADS; i++) CHECK(answer(i), sampled(3, 0));
}

static void random_keys(u32 textures) {
    for (u32 i = 0; i < THREADS; i++) job.keys[i] = random32() % textures | random32() % SAMPLERS << 16;
}

// An entry that is null reads as zeros. Neither that nor garbage ends the table.
static void tables(const u32 *code, u32 textures) {
    enum { HOLE = 2, CHANGED = 4, NEW_NUMBER = 250 };
    open_job(textures);
    random_keys(textures);
    job.textures[HOLE] = (AgcTexture){};
    garble(&job.textures[0], sizeof(AgcTexture));
    for (u32 i = 0; i < THREADS; i++) job.keys[i] += job.keys[i] & 0xffff ? 0 : CHANGED;
    for (int round = 0; round < 2; round++) {
        run(code);
        for (u32 i = 0; i < THREADS && checks_failed < 10; i++) {
            u32 t = job.keys[i] & 0xffff;
            CHECK(answer(i), t == HOLE ? 0 : sampled(round && t == CHANGED ? NEW_NUMBER : t + 1, job.keys[i] >> 16));
        }
        job.textures[CHANGED] = texture(NEW_NUMBER, (AgcImage){});
    }
}

// A table with no size is not followed across a long gap.
static void beyond(void) {
    open_job(1);
    job.textures[job.keys[7] = 1000] = texture(2, (AgcImage){});
    printf("at %#lx\n", (u64)job.textures[1000].words[0] << 8);
    run(by_lane);
}

// Records that no lane names have null and wild pointers.
static void pointers(void) {
    enum { RECORDS = 3000, MATERIALS = 7 };
    struct material { u32 before[8]; AgcTexture texture; AgcSampler sampler; } *materials[MATERIALS];
    struct record { u32 before[4]; struct material *material; u32 after[6]; } *records = agc_alloc(RECORDS * sizeof *records);
    open_job(TEXTURES);
    for (u32 i = 0; i < MATERIALS; i++)
        materials[i] = agc_copy(&(struct material){{}, job.textures[i % TEXTURES], job.samplers[i % SAMPLERS]}, sizeof(struct material));
    garble(records, RECORDS * sizeof *records);
    for (u32 i = 0; i < RECORDS; i += 2) records[i].material = materials[i % MATERIALS];
    records[1].material = 0;
    for (u32 i = 0; i < THREADS; i++) job.keys[i] = random32() % RECORDS & ~1;
    job.table = agc_buffer(records, sizeof *records, RECORDS);
    run(by_pointer);
    for (u32 i = 0; i < THREADS; i++) CHECK(answer(i), sampled(job.keys[i] % MATERIALS % TEXTURES + 1, job.keys[i] % MATERIALS % SAMPLERS));
}

// The buffers differ in format, and the last is too short for the record that is read.
static void buffers(void) {
    static const u32 bytes[] = {0, 0x04030201};
    static const float floats[] = {0, 0, 0, 0, 1, 0, 0.2f, 1};
    AgcBuffer table[] = {
        agc_typed_buffer(agc_copy(bytes, sizeof bytes), 4, 2, AGC_RGBA8),
        agc_typed_buffer(agc_copy(floats, sizeof floats), 16, 2, AGC_RGBA32_FLOAT),
        agc_typed_buffer(agc_copy(bytes, sizeof bytes), 4, 1, AGC_RGBA8),
    };
    open_job(0);
    for (u32 i = 0; i < THREADS; i++) job.keys[i] = random32() % 3;
    job.table = agc_raw_buffer(agc_copy(table, sizeof table), sizeof table);
    run(buffer_by_index);
    for (u32 i = 0; i < THREADS; i++) CHECK(answer(i), ((u32[]){0x04030201, 0xff3300ff, 0})[job.keys[i]]);
}

static void stores(void) {
    AgcImage images[3];
    open_job(AGC_COUNT(images));
    for (u32 i = 0; i < AGC_COUNT(images); i++) {
        images[i] = agc_image((AgcImage){.format = AGC_RGBA8, .width = 64, .height = GROUPS});
        job.textures[i] = agc_texture(&images[i]);
    }
    for (u32 i = 0; i < THREADS; i++) job.keys[i] = random32() % AGC_COUNT(images);
    run(store_by_index);
    for (u32 i = 0; i < THREADS; i++)
        for (u32 k = 0; k < AGC_COUNT(images); k++) CHECK(*(u32 *)agc_texel(&images[k], i % 64, i / 64, 0, 0), k == job.keys[i] ? 0xff000000 | i : 0);
}

// Coordinates that the instruction lacks are 0, and those that the image lacks are ignored.
static void types(void) {
    static const AgcImage shapes[] = {
        {.type = AGC_1D, .height = 1}, {.type = AGC_2D}, {.type = AGC_3D, .slices = 2}, {.type = AGC_CUBE, .slices = 6},
        {.type = AGC_1D_ARRAY, .height = 1, .slices = 2}, {.type = AGC_2D_ARRAY, .slices = 2},
    };
    open_job(0);
    for (u32 i = 0; i < AGC_COUNT(shapes); i++) {
        job.textures[0] = texture(i + 1, shapes[i]);
        run(any_type);
        CHECK(answer(0), texel(i + 1, 1, 0));
        CHECK(answer(1), texel(i + 1, 1, 0));
        if (shapes[i].type != AGC_CUBE) CHECK(answer(2), sampled(i + 1, 0));
    }
    AgcImage msaa = agc_image((AgcImage){0, AGC_RGBA8, SIZE, SIZE, AGC_TILED_TARGET, AGC_2D_MSAA, .samples = 4});
    memset(msaa.memory, 0x5a, agc_slice_bytes(&msaa, 0));
    job.textures[0] = agc_texture(&msaa);
    run(any_type);
    CHECK(answer(0), 0x5a5a5a5a);
    CHECK(answer(1), 0x5a5a5a5a);
}

// Every other round, the garbage has an image's type and a mapped address, so that more of it is believed.
static void garbage(void) {
    open_job(1);
    u64 mapped = (u64)agc_alloc(1 << 20);
    for (u32 round = 0; round < 4; round++) {
        garble(&job.textures[1], 3 * sizeof(AgcTexture)), garble(&job.samplers[1], sizeof(AgcSampler)), garble(&job.table, sizeof job.table);
        if (round == 0) job.textures[3] = (AgcTexture){};
        for (u32 i = 1; round % 2 && i < 3; i++) {
            u32 *t = job.textures[i].words;
            t[0] = mapped >> 8, t[1] = (t[1] & 0xc00fff00) | AGC_RGBA8.number << 20, t[3] |= 1u << 31;
            job.table.words[0] = mapped, job.table.words[1] = (job.table.words[1] & 0xffff0000) | mapped >> 32;
        }
        run(not_taken);
        for (u32 i = 0; i < THREADS; i += 9) CHECK(answer(i), sampled(1, 0));
    }
}

static void draw(const u32 *code, const AgcImage *target) {
    agc_color_targets(cb, target, 1);
    agc_viewport(cb, target->width, target->height);
    agc_bind_graphics(cb, AGC_SHADER(AGC_VERTEX, whole_target), AGC_SHADER(AGC_PIXEL, code), AGC_TRIANGLES);
    agc_user_data(cb, AGC_PIXEL, &job, sizeof job);
    sceAgcDcbSetNumInstances(cb, 1);
    sceAgcDcbDrawIndexAuto(cb, 3, 0);
    agc_finish(cb);
}

static void pixels(u32 textures) {
    AgcImage target = agc_image((AgcImage){.format = AGC_RGBA8, .width = 64, .height = 5});
    open_job(textures);
    random_keys(textures);
    draw(pixel_by_index, &target);
    for (u32 i = 0; i < 64 * 5; i++)
        CHECK(*(u32 *)agc_texel(&target, i % 64, i / 64, 0, 0), sampled((job.keys[i % 64] & 0xffff) + 1, job.keys[i % 64] >> 16));
    for (job.keys[0] = 0; job.keys[0] < 2; job.keys[0]++) {
        draw(pixel_by_control_flow, &target);
        CHECK(*(u32 *)agc_texel(&target, 40, 2, 0, 0), sampled(3 - job.keys[0], 0));
    }
}

int main(int argc, char **argv) {
    cb = agc_start();
    while (*++argv) {
        if (!strcmp(*argv, "control-flow")) control_flow();
        if (!strcmp(*argv, "by-lane")) tables(by_lane, TEXTURES + 1);
        if (!strcmp(*argv, "by-index")) tables(by_index, TEXTURES + 1);
        if (!strcmp(*argv, "large-table")) tables(by_index, 200), tables(by_lane, 200), pixels(200);
        if (!strcmp(*argv, "beyond")) beyond();
        if (!strcmp(*argv, "pointers")) pointers();
        if (!strcmp(*argv, "buffers")) buffers();
        if (!strcmp(*argv, "stores")) stores();
        if (!strcmp(*argv, "types")) types();
        if (!strcmp(*argv, "garbage")) garbage();
        if (!strcmp(*argv, "pixels")) pixels(TEXTURES);
    }
    return verdict();
}
