#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform Values { uint count; };
layout(binding = 1) restrict writeonly buffer Masks { uint masks[]; };
layout(binding = 2) restrict writeonly buffer Lit { float lit[]; };
layout(binding = 3) restrict readonly buffer Depth { float depth[]; };
layout(binding = 4) restrict readonly buffer Lights { vec4 lights[]; };

shared uint near, far, visible[4];

void main() {
    uint t = gl_LocalInvocationIndex, pixel = gl_GlobalInvocationID.y * 3840 + gl_GlobalInvocationID.x;
    uvec2 group = gl_WorkGroupID.xy;
    vec3 p = vec3(gl_GlobalInvocationID.xy, depth[pixel]);
    if (t < 4) visible[t] = 0;
    if (t == 9) near = ~0u, far = 0;
    barrier();
    atomicMin(near, floatBitsToUint(p.z));
    atomicMax(far, floatBitsToUint(p.z));
    barrier();
    vec3 lo = vec3(group * 8, uintBitsToFloat(near)), hi = vec3(group * 8 + 7, uintBitsToFloat(far));
    for (uint l = t; l < count; l += 64) {
        vec3 d = clamp(lights[l].xyz, lo, hi) - lights[l].xyz;
        if (dot(d, d) < lights[l].w * lights[l].w) atomicOr(visible[l / 32], 1u << l % 32);
    }
    barrier();
    if (t < 4) masks[(group.y * 480 + group.x) * 4 + t] = visible[t];
    float sum = 0;
    for (uint w = 0; w < 4; w++)
        for (uint m = visible[w]; m != 0; m &= m - 1) {
            vec4 l = lights[w * 32 + findLSB(m)];
            float fall = clamp(1 - length(l.xyz - p) / l.w, 0, 1);
            sum += fall * fall;
        }
    lit[pixel] = sum;
}
