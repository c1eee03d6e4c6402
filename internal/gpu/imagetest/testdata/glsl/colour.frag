#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#ifndef INTERPOLATION
#define INTERPOLATION
#endif
#ifndef RESULT
#define RESULT vec4
#endif
layout(location = 1) INTERPOLATION in vec4 shade;
layout(location = 0) out RESULT result;

#if defined(TARGETS)
layout(location = 1) out vec4 second;
layout(location = 3) out vec4 fourth;
#elif defined(DUAL)
layout(location = 0, index = 1) out vec4 factor;
#elif defined(PAINTS)
CANVAS;
#endif

void main() {
    vec4 c = shade * tint;
#if defined(TARGETS)
    second = c.gbar * 3;
    fourth = 1 - c;
#elif defined(DUAL)
    factor = c.bgra;
#elif defined(DISCARDS)
    if (fract(c.r * 4) < 0.5) discard;
#elif defined(DERIVATIVES)
    c = 0.5 + 16 * vec4(dFdxFine(c.rg), dFdyFine(c.rg));
#elif defined(BUILTINS)
    c = vec4(gl_FragCoord.xy / 128, gl_FragCoord.z * gl_FragCoord.w, gl_FrontFacing ? c.g : 1);
#elif defined(DEPTH)
    gl_FragDepth = c.g;
#elif defined(SAMPLES)
    c.r = gl_SampleID / 4.0;
#elif defined(MASKS)
    gl_SampleMask[0] = int(c.r * 16);
#elif defined(PAINTS)
    imageStore(canvas, ivec2(gl_FragCoord.yx), c.bgra);
#endif
    result = RESULT(c);
}
