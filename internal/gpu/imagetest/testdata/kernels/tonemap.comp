#version 450
layout(local_size_x = 16, local_size_y = 8) in;
layout(binding = 0) uniform Values { float key; };
layout(binding = 1) restrict writeonly buffer Out { float o[]; };
layout(binding = 2) restrict readonly buffer In { uvec2 hdr[]; };

shared float sum[128];

float film(float x) {
    float y = clamp(x * (2.4 * x + 0.05) / (x * (2.3 * x + 0.6) + 0.15), 0, 1);
    return y <= 0.0031308 ? y * 12.92 : 1.055 * pow(y, 1 / 2.4) - 0.055;
}

void main() {
    uint t = gl_LocalInvocationIndex, i = gl_WorkGroupID.y * 128 + t;
    vec3 c = vec3(unpackHalf2x16(hdr[i].x), unpackHalf2x16(hdr[i].y).x);
    sum[t] = log2(dot(c, vec3(0.2126, 0.7152, 0.0722)));
    for (uint s = 64; s != 0; s /= 2) {
        barrier();
        if (t < s) sum[t] += sum[t + s];
    }
    barrier();
    vec2 uv = gl_GlobalInvocationID.xy / vec2(7.5, 259200) - 1;
    c *= key * exp2(sum[0] / -128) * (1 - 0.3 * dot(uv, uv));
    for (uint r = 0; r < 3; r++) o[i * 3 + r] = film(c[r]);
}
