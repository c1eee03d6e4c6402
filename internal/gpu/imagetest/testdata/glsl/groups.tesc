#version 450
// A patch comes in with four control points, whose coordinates hold its factors, and goes out with three.
layout(vertices = 3) out;

layout(location = 0) in vec4 coordinates[];
layout(location = 1) in vec4 shades[];
layout(location = 1) out vec4 cornerShades[];
layout(location = 2) patch out vec2 patchShade;

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    cornerShades[gl_InvocationID] = shades[gl_InvocationID + 1];
    barrier();
    if (gl_InvocationID == 0) {
        for (int i = 0; i < 4; i++) gl_TessLevelOuter[i] = coordinates[i].w;
        for (int i = 0; i < 2; i++) gl_TessLevelInner[i] = coordinates[i].z;
        patchShade = vec2(cornerShades[2].r, coordinates[3].z);
    }
}
