// The same shaders for plain Vulkan, to compare with. For example:
//
//     glslangValidator -V -S frag -DPIXEL -DSEA vulkan.glsl
#version 460
#extension GL_GOOGLE_include_directive : require
#include "layout.h"

#ifdef COMPUTE
#define ITEM_ACCESS
#else
#define ITEM_ACCESS readonly
#endif

layout(binding = 0) uniform FrameBlock { Frame frame; };
layout(binding = 1) readonly buffer VertexBlock { vec4 vertices[]; };
layout(binding = 2) ITEM_ACCESS buffer ItemBlock { vec4 items[]; };
layout(binding = 3) uniform sampler2D first_texture;
layout(binding = 4) uniform sampler2D second_texture;

#define OUT(type) inout type
#define vertex_data(i) vertices[i]
#define item(i) items[i]
#define set_item(i, v) items[i] = v
#define first(uv) texture(first_texture, uv)
#define second(uv) texture(second_texture, uv)

#include "common.glsl"
#if defined(SKY)
#include "sky.glsl"
#elif defined(SEA)
#include "sea.glsl"
#elif defined(SOLID)
#include "solid.glsl"
#elif defined(SPARK)
#include "spark.glsl"
#elif defined(BRIGHT)
#include "bright.glsl"
#elif defined(BLUR)
#include "blur.glsl"
#elif defined(SHAFTS)
#include "shafts.glsl"
#elif defined(GLOW)
#include "glow.glsl"
#elif defined(GLYPH)
#include "glyph.glsl"
#elif defined(MOVE)
#include "move.glsl"
#endif

#if defined(VERTEX)
layout(location = 0) out Varyings varyings;
void main() {
    Varyings v;
    gl_Position = vertex(gl_VertexIndex, gl_InstanceIndex, v);
    varyings = v;
}
#elif defined(PIXEL)
layout(location = 0) in Varyings varyings;
layout(location = 0) out vec4 target;
void main() { target = pixel(varyings); }
#else
layout(local_size_x = 64) in;
void main() { compute(gl_GlobalInvocationID.x); }
#endif
