// s_swappc_b64: through a table of records, through user data, and to fetch shaders.
#include "agc.h"
#include "random.h"

RDNA_CODE by_table32[], table_call32[], after_getpc32[], callees32[], by_table64[], table_call64[], after_getpc64[], callees64[];
RDNA_CODE by_user_data[], add_seven[], square[], twice[], fetching[], colour_of_vertex[], colour_of_instance[], plain[];

enum { RECORDS = 348156, CALLEES = 30, CALLEE_BYTES = 256, GROUPS = 4, THREADS = 64 * GROUPS };

struct record { u64 target; u32 if_odd, if_even; };
struct thread { u32 record, result, pc, jumped; };

static AgcCommands *cb;
static AgcShader *caller;
static u64 callees, after_getpc;
static struct record *table;
static struct thread *threads;

static u32 callee(u32 number, u32 argument, u32 thread) { return (argument + thread) * (number < thread ? 2 * number + 3 : 1); }

static void open_table(int wave64) {
    caller = AGC_SHADER(AGC_COMPUTE, wave64 ? by_table64 : by_table32, .threads = {64}, .user_words = 8, .wave64 = wave64);
    callees = (u64)agc_code(wave64 ? callees64 : callees32), after_getpc = (u64)agc_code(wave64 ? after_getpc64 : after_getpc32);
    table = agc_alloc(RECORDS * sizeof *table), threads = agc_alloc(THREADS * sizeof *threads);
    for (u32 i = 0; i < RECORDS; i++) table[i] = (struct record){callees + CALLEE_BYTES * (random32() % CALLEES), random32(), random32()};
    for (u32 i = 0; i < THREADS; i++) threads[i].record = i % 3 == 2 ? threads[i - 2].record : random32() % RECORDS;
    threads[THREADS - 1].record = RECORDS - 1;
}

static void call_table(void) {
    AgcBuffer buffers[] = {agc_buffer(threads, sizeof *threads, THREADS), agc_buffer(table, sizeof *table, RECORDS)};
    agc_dispatch(cb, caller, buffers, sizeof buffers, GROUPS, 1, 1);
    agc_finish(cb);
    for (u32 i = 0; i < THREADS; i++) {
        const struct record *r = &table[threads[i].record];
        CHECK(threads[i].result, callee((r->target - callees) / CALLEE_BYTES, threads[i].record % 2 ? r->if_odd : r->if_even, i));
        CHECK(threads[i].pc, (u32)after_getpc);
        CHECK(threads[i].jumped, ((u32[]){11, 111, 1, 111})[i / 64]);
        threads[i].result = 0;
    }
}

// The table is used as it is, again, and with its targets moved around. None of that changes the set.
static void same_targets(int wave64) {
    open_table(wave64);
    call_table();
    call_table();
    for (u32 i = 0; i < RECORDS; i++) table[i].target = callees + CALLEE_BYTES * (i % CALLEES);
    call_table();
}

// The GPU itself adds a target, just before the dispatch. A record that nobody calls holds garbage.
static void new_target(void) {
    open_table(0);
    table[7].target = 0xdead00000;
    call_table();
    u64 target = callees + CALLEE_BYTES * CALLEES;
    agc_dma(cb, AGC_DMA_MEMORY, (u64)&table[RECORDS - 1], AGC_DMA_MEMORY, (u64)agc_copy(&target, sizeof target), sizeof target);
    agc_barrier(cb);
    call_table();
    CHECK(table[RECORDS - 1].target, target);
}

static void miss(void) {
    open_table(0);
    for (u32 i = 0; i < RECORDS; i++) table[i].target = callees;
    table[RECORDS - 1].target = 0xdead00000;
    printf("pc %#lx\n", (u64)agc_code(table_call32));
    call_table();
}

static void user_data(void) {
    enum { LANES = 32 };
    const u32 *choices[][3] = {{add_seven, square, square}, {square, add_seven, square}, {twice, square, add_seven}, {add_seven, twice, square}};
    AgcShader *shader = AGC_SHADER(AGC_COMPUTE, by_user_data, .threads = {LANES}, .user_words = 10);
    u32(*out)[LANES] = agc_alloc(sizeof(u32[4][LANES]));
    for (u32 i = 0; i < 4; i++) {
        void *second = agc_code(choices[i][1]);
        struct { AgcBuffer out; void *first, *second, *inner; } user = {
            agc_buffer(out[i], 4, LANES), agc_code(choices[i][0]), agc_embed(cb, &second, sizeof second), agc_code(choices[i][2])};
        agc_dispatch(cb, shader, &user, sizeof user, 1, 1, 1);
    }
    agc_finish(cb);
    for (u32 x = 0; x < LANES; x++) {
        u32 y = x + 7;
        CHECK(out[0][x], y * y);
        CHECK(out[1][x], x * x + 7);
        CHECK(out[2][x], (x + 14) * (x + 14));
        CHECK(out[3][x], y * y * y * y);
    }
}

// One vertex program draws the left half with one fetch shader, and the right half with another.
static void fetch(void) {
    enum { SIZE = 16 };
    static const float positions[2][4][2] = {{{-1, -1}, {-1, 1}, {0, -1}, {0, 1}}, {{0, -1}, {0, 1}, {1, -1}, {1, 1}}};
    static const u32 colours[] = {0xff000000, 0xff000000, 0xff0000a0, 0xff0000a0};
    static const float green[] = {0, 1, 0, 0.2f};
    AgcImage target = agc_image((AgcImage){.format = AGC_RGBA8, .width = SIZE, .height = SIZE});
    agc_color_targets(cb, &target, 1);
    agc_viewport(cb, SIZE, SIZE);
    agc_bind_graphics(cb, AGC_SHADER(AGC_VERTEX, fetching, .params = 1, .user_words = 4), AGC_SHADER(AGC_PIXEL, plain, .params = 1), AGC_STRIP);
    sceAgcDcbSetNumInstances(cb, 1);
    for (u32 half = 0; half < 2; half++) {
        AgcBuffer buffers[] = {
            agc_typed_buffer(agc_copy(positions[half], sizeof positions[half]), 8, 4, AGC_RG32_FLOAT),
            half ? agc_typed_buffer(agc_copy(green, sizeof green), 16, 1, AGC_RGBA32_FLOAT)
                 : agc_typed_buffer(agc_copy(colours, sizeof colours), 4, 4, AGC_RGBA8),
        };
        void *user[] = {agc_code(half ? colour_of_instance : colour_of_vertex), agc_embed(cb, buffers, sizeof buffers)};
        agc_user_data(cb, AGC_VERTEX, user, sizeof user);
        sceAgcDcbDrawIndexAuto(cb, 4, 0);
    }
    agc_finish(cb);
    for (u32 x = 0; x < SIZE; x++) CHECK(*(u32 *)agc_texel(&target, x, 5, 0, 0), x < SIZE / 2 ? 0xff000000 + 20 * x + 10 : 0x3300ff00);
}

int main(int argc, char **argv) {
    cb = agc_start();
    while (*++argv) {
        if (!strcmp(*argv, "wave32")) same_targets(0);
        if (!strcmp(*argv, "wave64")) same_targets(1);
        if (!strcmp(*argv, "new-target")) new_target();
        if (!strcmp(*argv, "miss")) miss();
        if (!strcmp(*argv, "user-data")) user_data();
        if (!strcmp(*argv, "fetch")) fetch();
    }
    return verdict();
}
