// Shrinks the picture to a quarter, and keeps what glows.
struct Varyings { vec4 uv; };

vec4 vertex(uint index, uint instance, OUT(Varyings) v) { return cover(index, v.uv); }

vec3 glowing(vec2 uv, float x, float y) {
    vec4 texel = first(uv + frame.screen.zw * vec2(x, y));
    return texel.rgb * texel.a;
}

vec4 pixel(Varyings v) {
    return vec4((glowing(v.uv.xy, -1.0f, -1.0f) + glowing(v.uv.xy, 1.0f, -1.0f) + glowing(v.uv.xy, -1.0f, 1.0f) + glowing(v.uv.xy, 1.0f, 1.0f)) * 0.25f, 0.0f);
}
