// Each particle is a soft streak along its motion on the screen.
struct Varyings { vec4 colour, at; };

vec4 vertex(uint index, uint instance, OUT(Varyings) v) {
    uint particle = index / 6u;
    vec4 place = item(3u * particle), velocity = item(3u * particle + 1u);
    vec2 side = corner(index - 6u * particle) * 2.0f - 1.0f, focal = vec2(length(frame.right.xyz), length(frame.up.xyz));
    vec4 head = project(place.xyz), tail = project(place.xyz - passing(velocity.xyz));
    float life = saturate(place.w) * saturate(head.w - 1.5f), size = life > 0.0f ? velocity.w * (0.4f + 0.6f * life) : 0.0f;
    vec2 motion = (head.xy - tail.xy * (head.w / max(tail.w, 0.5f))) / focal + vec2(0.0f, 0.0001f), along = normalize(motion);
    vec2 offset = along * (side.y * (size + (life > 0.0f ? length(motion) : 0.0f))) + vec2(along.y, -along.x) * (side.x * size);
    v.colour = vec4(item(3u * particle + 2u).rgb, 0.6f) * life;
    v.at = vec4(side, 0.0f, 0.0f);
    return head + vec4(offset * focal, 0.0f, 0.0f);
}

vec4 pixel(Varyings v) {
    float near = saturate(1.0f - dot(v.at.xy, v.at.xy));
    return v.colour * (near * near);
}
