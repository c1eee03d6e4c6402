// Moves the particles, which are the items: place and life, velocity and size, colour and weight.
// The vertices are the step's emitters, as struct emitter of draw.c.

float random(OUT(uint) seed) {
    seed = seed * 747796405u + 2891336453u;
    uint word = ((seed >> ((seed >> 28u) + 4u)) ^ seed) * 277803737u;
    return float(word >> 8u) / 8388608.0f - 1.0f;
}

void compute(uint index) {
    vec4 place = item(3u * index), velocity = item(3u * index + 1u), colour = item(3u * index + 2u);
    velocity.y -= colour.w * frame.clock.z;
    if (place.y < 0.0f) velocity.y = abs(velocity.y) * 0.4f;
    place += vec4(velocity.xyz * frame.clock.z - vec3(0.0f, 0.0f, frame.clock.w), -1.2f * frame.clock.z);

    for (uint e = 0u; e < uint(EMITTERS); e++) {
        vec4 range = vertex_data(4u * e); // the first particle, their number, the radius and the spread
        uint nth = (index - uint(range.x)) % uint(PARTICLES);
        if (nth >= uint(range.y)) continue;
        uint seed = uint(range.x) + nth;
        vec3 scatter;
        scatter.x = random(seed), scatter.y = random(seed), scatter.z = random(seed);
        float part = float(nth) / range.y;
        vec3 outward = vec3(cos(6.2832f * part), sin(6.2832f * part), 0.0f);
        place = vertex_data(4u * e + 1u), velocity = vertex_data(4u * e + 2u), colour = vertex_data(4u * e + 3u);
        place += vec4(outward * range.z + passing(velocity.xyz) * (part + 1.0f), 0.12f * scatter.z * range.w);
        velocity += vec4(scatter * range.w + outward * (range.z * (1.5f + scatter.x)), 0.0f);
    }
    set_item(3u * index, place);
    set_item(3u * index + 1u, velocity);
    set_item(3u * index + 2u, colour);
}
