// Blurs along frame.screen.zw. Each pair of texels takes one sample.
struct Varyings { vec4 uv; };

vec4 vertex(uint index, uint instance, OUT(Varyings) v) { return cover(index, v.uv); }

vec4 pair(vec2 uv, float texels) { return first(uv - frame.screen.zw * texels) + first(uv + frame.screen.zw * texels); }

vec4 pixel(Varyings v) { return pair(v.uv.xy, 0.67f) * 0.28f + pair(v.uv.xy, 2.45f) * 0.15f + pair(v.uv.xy, 4.4f) * 0.07f; }
