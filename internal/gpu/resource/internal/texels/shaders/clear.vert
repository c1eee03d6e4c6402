// Covers the target if decide.comp found its aspect cleared.
#version 460
#extension GL_GOOGLE_include_directive : require
#define ACCESS readonly
#include "memory.glsl"

layout(push_constant) uniform Clear {
    Decision decision;
    uint aspect;
};

layout(location = 0) flat out uvec4 value;

void main() {
    const uint depthAspect = 2;
    vec2 corner = vec2((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1);
    value = decision.value;
    float depth = aspect == depthAspect ? clamp(uintBitsToFloat(value.x), 0, 1) : 0;
    gl_Position = vec4((decision.aspects & aspect) != 0 ? corner : vec2(-2), depth, 1);
}
