#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) uniform Values { uint inner; };
layout(binding = 1) restrict writeonly buffer C { float c[]; };
layout(binding = 2) restrict readonly buffer A { float a[]; };
layout(binding = 3) restrict readonly buffer B { float b[]; };

shared float ta[16][16], tb[16][16];

void main() {
    uvec2 l = gl_LocalInvocationID.xy, at = gl_GlobalInvocationID.xy;
    float sum = 0;
    for (uint t = 0; t < inner; t += 16) {
        ta[l.y][l.x] = a[at.y * inner + t + l.x];
        tb[l.y][l.x] = b[(t + l.y) * 1024 + at.x];
        barrier();
        for (uint j = 0; j < 16; j++) sum += ta[l.y][j] * tb[j][l.x];
        barrier();
    }
    c[at.y * 1024 + at.x] = sum;
}
