#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#ifdef RDNA // this RADV has no interlock, so only DB_SHADER_CONTROL asks for the order
#define beginInvocationInterlockARB()
#define endInvocationInterlockARB()
#else
#extension GL_ARB_fragment_shader_interlock : require
layout(pixel_interlock_ordered) in;
#endif

STORAGE;
layout(location = 1) flat in vec4 shade;
layout(location = 0) out vec4 result;

void main() {
    uint pixel = uint(gl_FragCoord.y) * 64 + uint(gl_FragCoord.x);
    beginInvocationInterlockARB();
    uint history = words[pixel] * 31 + packUnorm4x8(shade * tint);
    words[pixel] = history;
    endInvocationInterlockARB();
    result = unpackUnorm4x8(history);
}
