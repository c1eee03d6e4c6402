// The shaders are GLSL that also reads as C++: see programs.rdna.cpp and vulkan.glsl. They have
//
//     frame                            a Frame
//     vertex_data(i), item(i)          the vec4s of two buffers; a compute shader has set_item(i, v) too
//     first(uv), second(uv)            two textures
//
// A target's alpha says how much a pixel glows.

vec4 project(vec3 p) {
    vec3 d = p * vec3(1.0f, frame.eye.w, 1.0f) - frame.eye.xyz;
    float z = dot(d, frame.forward.xyz);
    return vec4(dot(d, frame.right.xyz), -dot(d, frame.up.xyz), z - 0.5f, z);
}

// The corners of a square from 0 to 1, as two triangles.
vec2 corner(uint index) { return vec2(float((0x32u >> index) & 1u), float((0x2cu >> index) & 1u)); }

// One triangle that covers the target.
vec4 cover(uint index, OUT(vec4) uv) {
    uv = vec4(corner(index) * 2.0f, 0.0f, 0.0f);
    return vec4(uv.xy * 2.0f - 1.0f, 0.0f, 1.0f);
}

float saturate(float x) { return clamp(x, 0.0f, 1.0f); }

// How far something moved in this step, as the ship sees it.
vec3 passing(vec3 velocity) { return velocity * frame.clock.z - vec3(frame.right.w, frame.up.w, frame.clock.w); }

vec3 to_sun() { return normalize(vec3(SUN_X, SUN_Y, 1.0f)); }
