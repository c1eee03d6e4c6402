#version 450
// What it makes does not depend on which vertex of a triangle comes first: drivers differ in that.

#ifndef INVOCATIONS
#define INVOCATIONS 1
#endif
#ifdef DOMAIN // after tessellation, AMD's GPUs give the patch's number and others the primitive's
#define ID 0
#else
#define ID gl_PrimitiveIDIn
#endif
layout(INPUT, invocations = INVOCATIONS) in;
layout(OUTPUT, max_vertices = VERTICES) out;

layout(location = 1) in vec4 shades[];
layout(location = 1) out vec4 shade;

void emit(vec4 position, int from) {
    gl_Position = position + vec4(gl_InvocationID, -gl_InvocationID, 0, 0) * position.w / 16;
    shade = vec4(shades[from].rgb, (ID * 5 + gl_InvocationID * 3 & 15) / 15.0);
#ifdef POINTS
    gl_PointSize = 1 + from;
#endif
#ifdef LAYERS
    gl_Layer = gl_InvocationID;
#endif
    EmitVertex();
}

void main() {
#if defined(RIBBONS) // from a point, of a length that varies
    int count = VERTICES - ID * 7 % (VERTICES - 1);
    for (int i = 0; i < count; i++) {
        vec4 p = gl_in[0].gl_Position;
        emit(p + vec4(i / 2 * 8 / VERTICES + i / 2, i % 2 * 4, 0, 0) * p.w / 64, 0);
        if (i == 11) EndPrimitive();
    }
#elif defined(ADJACENT_TRIANGLES)
    for (int adjacent = 1; adjacent >= 0; adjacent--) {
        for (int i = 0; i < 3; i++) emit(gl_in[2 * i + adjacent].gl_Position, 2 * i + adjacent);
        EndPrimitive();
    }
#else // the vertices as they are, but not of every primitive
    if (ID % 5 == 3) return;
    for (int i = 0; i < gl_in.length(); i++) emit(gl_in[i].gl_Position, i);
#endif
}
