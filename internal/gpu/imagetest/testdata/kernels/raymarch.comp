#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform Values { uint n; };
layout(binding = 1) restrict writeonly buffer Out { vec2 o[]; };
layout(binding = 2) restrict readonly buffer In { vec4 spheres[]; };

float scene(vec3 p) {
    float d = p.y + 1.2;
    for (uint j = 0; j < n; j++) {
        float e = length(p - spheres[j].xyz) - spheres[j].w, h = max(0.4 - abs(d - e), 0);
        d = min(d, e) - h * h * 0.625;
    }
    return d;
}

void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    vec3 dir = normalize(vec3(at.x - 959.5, 400.5 - at.y, 1200));
    float t = 0, shade = 0.2 + 0.3 * dir.y;
    for (uint step = 0; step < 48 && t < 12; step++) {
        vec3 p = dir * t;
        float d = scene(p);
        if (d < 0.001) {
            vec3 g = vec3(scene(p + vec3(0.05, 0, 0)), scene(p + vec3(0, 0.05, 0)), scene(p + vec3(0, 0, 0.05)));
            shade = 0.1 + max(dot(normalize(g - d), vec3(0.48, 0.64, -0.6)), 0);
            break;
        }
        t += d;
    }
    o[at.y * 1920 + at.x] = vec2(min(t, 12), shade);
}
