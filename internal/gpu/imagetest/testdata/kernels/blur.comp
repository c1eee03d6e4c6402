#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform Values { ivec2 size; };
layout(binding = 1) restrict writeonly buffer Out { vec4 o[]; };
layout(binding = 2) restrict readonly buffer In { uint image[]; };

const float weights[7] = {0.03, 0.11, 0.22, 0.28, 0.22, 0.11, 0.03};
shared vec4 tile[14][14], rows[14][8];

void main() {
    uvec2 l = gl_LocalInvocationID.xy;
    for (uint j = gl_LocalInvocationIndex; j < 196; j += 64) {
        ivec2 p = clamp(ivec2(gl_WorkGroupID.xy * 8 + uvec2(j % 14, j / 14)) - 3, ivec2(0), size - 1);
        tile[j / 14][j % 14] = unpackUnorm4x8(image[p.y * size.x + p.x]);
    }
    barrier();
    for (uint y = l.y; y < 14; y += 8) {
        vec4 sum = vec4(0);
        for (uint t = 0; t < 7; t++) sum += tile[y][l.x + t] * weights[t];
        rows[y][l.x] = sum;
    }
    barrier();
    vec4 sum = vec4(0);
    for (uint t = 0; t < 7; t++) sum += rows[l.y + t][l.x] * weights[t];
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(p, size))) o[p.y * size.x + p.x] = sum;
}
