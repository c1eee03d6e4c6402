// Meshes. A vertex and an instance are struct vertex and struct instance of models.h. The texture's alpha masks their own light.
struct Varyings { vec4 light, haze, glow; };

vec4 vertex(uint index, uint instance, OUT(Varyings) v) {
    vec4 at = vertex_data(3u * index), facing = vertex_data(3u * index + 1u), paint = vertex_data(3u * index + 2u);
    vec3 x = item(5u * instance).xyz, y = item(5u * instance + 1u).xyz, z = item(5u * instance + 2u).xyz;
    vec4 tint = item(5u * instance + 4u);
    vec3 p = x * at.x + y * at.y + z * at.z + item(5u * instance + 3u).xyz;
    vec3 n = normalize(cross(y, z) * facing.x + cross(z, x) * facing.y + cross(x, y) * facing.z);
    p.y *= saturate((SEA_PERIOD - 30.0f - p.z) / 110.0f); // the far land rises out of the sea

    vec3 from_eye = p - frame.eye.xyz * vec3(1.0f, frame.eye.w, 1.0f), ray = normalize(from_eye);
    vec3 from_ship = p - frame.ship.xyz + vec3(0.0f, 0.0f, 2.0f);
    float sunny = saturate(dot(n, normalize(vec3(0.75f, 0.42f, 0.5f))) + 0.12f), shaded = saturate(dot(n, vec3(-0.62f, 0.45f, -0.64f)));
    vec3 light = vec3(0.27f, 0.2f, 0.38f) + vec3(1.1f, 0.62f, 0.32f) * sunny + vec3(0.26f, 0.36f, 0.5f) * shaded + vec3(0.2f, 0.18f, 0.2f) * saturate(n.y);
    light += vec3(0.1f, 0.6f, 1.0f) * (frame.ship.w * saturate(-dot(n, normalize(from_ship))) / (1.0f + 0.12f * dot(from_ship, from_ship)));

    vec3 bounce = ray - n * (2.0f * dot(ray, n));
    float edge = 1.0f - saturate(-dot(ray, n)), sunward = saturate(dot(bounce, to_sun()));
    vec3 sheen = (vec3(0.5f, 0.26f, 0.34f) * (edge * edge * edge) + vec3(0.8f, 0.5f, 0.2f) * pow(sunward, 7.0f)) * tint.w;

    float fog = 1.0f - exp2(-length(from_eye) * (0.0016f + 0.004f / (1.0f + 0.09f * max(p.y, 0.0f))));
    vec3 air = mix(vec3(0.62f, 0.3f, 0.5f), vec3(1.0f, 0.62f, 0.42f), pow(saturate(dot(ray, to_sun())), 11.0f));
    vec3 colour = paint.rgb * tint.rgb * (1.0f - fog);
    v.light = vec4(colour * light, at.w);
    v.haze = vec4(mix(sheen, air, fog), facing.w);
    v.glow = vec4(colour * paint.a, paint.a * (1.0f - fog));
    return project(p);
}

vec4 pixel(Varyings v) {
    vec4 surface = first(vec2(v.light.w, v.haze.w));
    return vec4(surface.rgb * v.light.rgb + v.haze.rgb, 0.0f) + v.glow * surface.a;
}
