#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform Values { uint count; };
layout(binding = 1) restrict writeonly buffer Out { float o[]; };
layout(binding = 2) restrict readonly buffer Vertices { float v[]; };
layout(binding = 3) restrict readonly buffer Skin { uvec2 skin[]; };
layout(binding = 4) restrict readonly buffer Bones { mat3x4 bones[]; };

void main() {
    uint id = gl_GlobalInvocationID.x, at = id * 6;
    if (id >= count) return;
    uvec4 weights = uvec4(skin[id].x) >> uvec4(0, 8, 16, 24) & 255;
    float scale = 1.0 / (weights.x + weights.y + weights.z + weights.w);
    mat3x4 m = mat3x4(0);
    for (uint j = 0; j < 4; j++)
        if (weights[j] >= 16 || j == 0) m += bones[skin[id].y >> 8 * j & 15] * (weights[j] * scale);
    vec3 p = vec4(v[at], v[at + 1], v[at + 2], 1) * m, n = normalize(vec4(v[at + 3], v[at + 4], v[at + 5], 0) * m);
    for (uint r = 0; r < 3; r++) o[at + r] = p[r], o[at + 3 + r] = n[r];
}
