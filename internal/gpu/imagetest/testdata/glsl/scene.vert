#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_ARB_shader_viewport_layer_array : require
#include "common.glsl"

#ifdef RDNA // fetched through a buffer descriptor, as titles do
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 coordinates;
layout(location = 2) in vec4 colour;
#else // the same bytes, from a storage buffer
struct Vertex { vec4 position, coordinates; uint colour; };
layout(binding = 5, std430) readonly buffer Vertices { Vertex vertices[]; };
#define position vertices[gl_VertexIndex].position
#define coordinates vertices[gl_VertexIndex].coordinates
#define colour unpackUnorm4x8(vertices[gl_VertexIndex].colour)
#endif

layout(location = 0) out vec4 uv;
layout(location = 1) out vec4 shade;
#ifdef STORES
STORAGE;
#endif

void main() {
    gl_Position = position * scale + offset + perInstance * gl_InstanceIndex;
    uv = coordinates;
    shade = colour;
#ifdef DISTANCES
    gl_ClipDistance[0] = coordinates.x;
    gl_ClipDistance[1] = coordinates.y;
    gl_CullDistance[0] = coordinates.z;
#endif
#ifdef POINTS
    gl_PointSize = coordinates.w;
#endif
#ifdef LAYERS
    gl_Layer = gl_InstanceIndex;
#endif
#ifdef VIEWPORTS
    gl_ViewportIndex = gl_InstanceIndex;
#endif
#ifdef STORES // a vertex may be shaded more than once, which these do not show
    atomicOr(words[0], 1u << gl_VertexIndex);
    words[1 + 2 * gl_VertexIndex] = packUnorm4x8(colour.wzyx);
    words[2 + 2 * gl_VertexIndex] = floatBitsToUint(position.x);
#endif
}
