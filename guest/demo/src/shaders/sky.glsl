// A far wall with the sky's picture, and the sun behind its clouds and mountains.
struct Varyings { vec4 at; };

vec4 vertex(uint index, uint instance, OUT(Varyings) v) {
    vec2 direction = corner(index) * vec2(4.0f, 1.3f) - vec2(2.0f, 0.03f);
    v.at = vec4(direction.x * (0.5f / SKY_WIDTH) + 0.5f, 1.0f - direction.y / SKY_HEIGHT, direction.x - SUN_X, direction.y - SUN_Y);
    return project(vec3(direction, 1.0f) * 3000.0f + frame.eye.xyz * vec3(1.0f, frame.eye.w, 1.0f));
}

vec4 pixel(Varyings v) {
    vec4 sky = first(v.at.xy);
    float squared = dot(v.at.zw, v.at.zw), disc = saturate((0.0021f - squared) * 7000.0f) * sky.a;
    return vec4(sky.rgb + vec3(0.6f, 0.5f, 0.36f) * disc, disc * 0.55f + sky.a * 0.0022f / (squared + 0.008f));
}
