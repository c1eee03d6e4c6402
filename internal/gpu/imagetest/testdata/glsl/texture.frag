#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// TYPE is the texture's, and READ the expression that reads it.
TEXTURE(TYPE);
layout(location = 0) in vec4 uv;
layout(location = 0) out vec4 result;

void main() { result = vec4(READ) * tint; }
