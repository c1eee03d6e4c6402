// Slanted text with a shadow. An item is struct glyph of hud.c, and the texture holds distances to the strokes.
struct Varyings { vec4 colour, at; };

vec4 vertex(uint index, uint instance, OUT(Varyings) v) {
    uint glyph = index / 6u;
    vec4 box = item(2u * glyph), ink = item(2u * glyph + 1u);
    vec2 c = corner(index - 6u * glyph), cell = vec2(float(uint(ink.w) % uint(GLYPH_COLUMNS)), float(uint(ink.w) / uint(GLYPH_COLUMNS)));
    v.colour = vec4(ink.rgb * mix(vec3(1.1f, 1.1f, 1.1f), vec3(1.0f, 0.8f, 0.72f), c.y), 1.0f);
    v.at = vec4((cell + c) / vec2(float(GLYPH_COLUMNS), float(GLYPH_ROWS)), 0.2f * box.w / frame.screen.w, 0.0f);
    return vec4((box.xy + box.zw * vec2(c.x + 0.22f * (0.5f - c.y), c.y)) * 2.0f - 1.0f, 0.0f, 1.0f);
}

vec4 pixel(Varyings v) {
    float away = first(v.at.xy).r, ink = saturate((0.28f - away) * v.at.z + 0.5f), shadow = saturate(1.0f - away * 1.3f);
    return v.colour * ink + vec4(0.0f, 0.0f, 0.0f, 0.5f * shadow * shadow * (1.0f - ink));
}
