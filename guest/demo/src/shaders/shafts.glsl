// Smears the glow away from the sun. The alpha is for glow.glsl: it darkens the corners.
struct Varyings { vec4 uv; };

vec4 vertex(uint index, uint instance, OUT(Varyings) v) { return cover(index, v.uv); }

vec4 pixel(Varyings v) {
    vec2 stride = (frame.screen.xy - v.uv.xy) * 0.11f, from_middle = v.uv.xy - 0.5f;
    vec3 shafts = vec3(0.0f, 0.0f, 0.0f);
    for (float i = 1.0f; i < 9.0f; i += 1.0f) shafts += first(v.uv.xy + stride * i).rgb;
    float edge = dot(from_middle, from_middle);
    vec3 light = first(v.uv.xy).rgb * 1.15f + shafts * vec3(0.085f, 0.055f, 0.035f) * saturate(1.0f - length(stride) * 14.0f);
    return vec4(light + frame.flash.rgb * edge, 1.0f - 0.75f * edge);
}
