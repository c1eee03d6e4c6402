// Two layers of waves bend the reflection, which is the second texture.
struct Varyings { vec4 clip, world; };

vec4 vertex(uint index, uint instance, OUT(Varyings) v) {
    vec2 at = corner(index) * vec2(6000.0f, 2500.0f) - vec2(3000.0f, 12.0f);
    v.clip = project(vec3(at.x, 0.0f, at.y));
    v.world = vec4(at.x, at.y + frame.clock.y, frame.eye.x - at.x, frame.eye.z - at.y);
    return v.clip;
}

vec4 pixel(Varyings v) {
    vec4 swell = first(v.world.xy * (1.0f / 48.0f) + frame.clock.x * vec2(0.011f, 0.02f));
    vec4 chop = first(v.world.xy * vec2(1.0f / 13.0f, 1.0f / 10.0f) + frame.clock.x * vec2(-0.03f, 0.05f));
    vec2 slope = swell.xy + chop.xy * 0.7f - 0.85f;
    vec3 to_eye = normalize(vec3(v.world.z, frame.eye.y, v.world.w));
    float steep = to_eye.y, facing = saturate(steep - slope.y * 0.5f * min(1.0f, steep * 9.0f));

    vec2 bend = slope * vec2(0.1f, 0.55f) * min(steep, 0.2f);
    vec4 mirrored = second(v.clip.xy * (0.5f / v.clip.w) + 0.5f + bend);
    float grazing = (1.0f - facing) * (1.0f - facing), fresnel = 0.2f + 0.76f * grazing * grazing;
    vec3 deep = mix(vec3(0.01f, 0.07f, 0.19f), vec3(0.02f, 0.36f, 0.46f), swell.z * swell.z);

    // The waves that face between the eye and the sun glitter.
    vec2 miss = (vec2(to_sun().x + to_eye.x, steep - to_sun().y) - slope * vec2(0.3f, 1.1f)) * vec2(8.0f, 4.0f);
    float glitter = saturate(1.0f - dot(miss, miss));
    glitter *= glitter * glitter * chop.z * 2.2f * saturate(mirrored.r * 3.0f - 0.1f);
    vec3 colour = mix(deep, mirrored.rgb, max(fresnel, mirrored.a * 0.7f)) + vec3(1.0f, 0.72f, 0.38f) * glitter;
    return vec4(colour, mirrored.a * 0.35f + glitter * 0.4f);
}
