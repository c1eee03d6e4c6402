#version 460
#extension GL_GOOGLE_include_directive : require
#include "samples.glsl"

#if !defined(DEPTH) && !defined(STENCIL)
layout(location = 0) out uvec4 color;
#endif

void main() {
    uvec4 value = load(place(uvec2(gl_FragCoord.xy), gl_SampleID), size);
#if defined(DEPTH)
    gl_FragDepth = size == 1 ? value.x / 65535.0 : uintBitsToFloat(value.x);
#elif defined(STENCIL)
    if ((value.x & stencilBit) != stencilBit) discard;
#else
    color = value;
#endif
}
