// Builds the GLSL for the console's GPU. Each program becomes a class, whose base has its bindings.
#include "../gpu.h"
#include "glsl.h"
#include "layout.h"

struct Table {
    Texture textures[2];
    Sampler samplers[2];
    Buffer vertices, items;
    CONSTANT UserWords *frame;
};
typedef CONSTANT Table *User;

#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)

struct Common {
    User table;
    union {
        UserWords words[sizeof(Frame) / sizeof(UserWords)];
        Frame frame;
    };

    Common(User user) : table(user) {
        for (uint i = 0; i < sizeof words / sizeof *words; i++) words[i] = table->frame[i];
    }
    vec4 vertex_data(uint i) { return buffer_load_record(table->vertices, i, 0, 0, 0); }
    vec4 item(uint i) { return buffer_load_record(table->items, i, 0, 0, 0); }
    void set_item(uint i, vec4 v) { buffer_store_record(v, table->items, i, 0, 0, 0); }
    vec4 first(vec2 uv) { return image_sample(15, uv.x, uv.y, table->textures[0], table->samplers[0], 0, 0, 0); }
    vec4 second(vec2 uv) { return image_sample(15, uv.x, uv.y, table->textures[1], table->samplers[1], 0, 0, 0); }
#include "common.glsl"
};

struct sky : Common {
#include "sky.glsl"
};
struct sea : Common {
#include "sea.glsl"
};
struct solid : Common {
#include "solid.glsl"
};
struct spark : Common {
#include "spark.glsl"
};
struct bright : Common {
#include "bright.glsl"
};
struct blur : Common {
#include "blur.glsl"
};
struct shafts : Common {
#include "shafts.glsl"
};
struct glow : Common {
#include "glow.glsl"
};
struct glyph : Common {
#include "glyph.glsl"
};
struct move : Common {
#include "move.glsl"
};

#pragma clang attribute pop

template <class Program> union Passed {
    typename Program::Varyings named;
    vec4 list[3];
};

#define STAGES(name, count, ...) \
    static_assert(sizeof(name::Varyings) == count * sizeof(vec4) && count <= 3); \
    VERTEX_SHADER(name##_vertex, User) { \
        Passed<name> v; \
        vec4 position = name{user}.vertex(vertex, instance, v.named); \
        EXPORT_PARAMETER(0, v.list[0]); \
        if (count > 1) EXPORT_PARAMETER(1, v.list[1]); \
        if (count > 2) EXPORT_PARAMETER(2, v.list[2]); \
        return position; \
    } \
    PIXEL_SHADER(name##_pixel, User) { return name{user}.pixel(Passed<name>{.list = {PARAMETER(0), PARAMETER(1), PARAMETER(2)}}.named); }
PROGRAMS(STAGES)

COMPUTE_SHADER(move_compute, User) { move{user}.compute(64 * group.x + thread.x); }
