#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_samplerless_texture_functions : require
#include "samples.glsl"

layout(local_size_x = 16, local_size_y = 4) in;

#ifdef DEPTH
layout(binding = 0) uniform texture2DMS image;
#else
layout(binding = 0) uniform utexture2DMS image;
#endif

void main() {
    uvec3 id = gl_GlobalInvocationID;
    if (id.x >= width || id.y >= height) return;
#ifdef DEPTH
    float depth = texelFetch(image, ivec2(id.xy), int(id.z)).x;
    uvec4 value = uvec4(size == 1 ? uint(round(depth * 65535)) : floatBitsToUint(depth));
#else
    uvec4 value = texelFetch(image, ivec2(id.xy), int(id.z));
#endif
    store(place(id.xy, id.z), size, value);
}
