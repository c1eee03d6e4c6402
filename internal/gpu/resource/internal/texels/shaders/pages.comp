// Compares pages of a buffer with their shadow, which has them as they were before shaders wrote, and
// passes on the bytes that differ. A workgroup has a page, and an invocation 16 bytes of each quarter.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_8bit_storage : require
#include "memory.glsl"

layout(local_size_x = 256) in;
layout(buffer_reference, buffer_reference_align = 1) buffer Byte { uint8_t v; };

// These are Way's values.
const uint load = 0, reload = 1, exact = 2, wide = 3, post = 4;
layout(constant_id = 0) const uint way = load;

layout(push_constant) uniform Pages { uint64_t device, shadow, other, bulk, mark, flags, masks; };

const uint pageBytes = 16384, quarter = pageBytes / 4;

// Returns the lowest bit of each byte that differs.
uvec4 differing(uvec4 a, uvec4 b) {
    uvec4 x = a ^ b;
    return (((x & 0x7f7f7f7fu) + 0x7f7f7f7fu | x) >> 7) & 0x01010101u;
}

void storeExactly(uint64_t to, uvec4 value, uvec4 changed) {
    if (changed == uvec4(0x01010101u)) {
        Word4(to).v = value;
        return;
    }
    for (uint w = 0; w < 4; w++) {
        if (changed[w] == 0x01010101u) {
            Word(to + 4 * w).v = value[w];
            continue;
        }
        for (uint rest = changed[w]; rest != 0; rest &= rest - 1) {
            uint bit = findLSB(rest);
            Byte(to + (4 * w + bit / 8)).v = uint8_t(value[w] >> bit);
        }
    }
}

void main() {
    uint page = gl_WorkGroupID.x, lane = gl_LocalInvocationID.x, quarters = 0;
    uvec2 mask = uvec2(0);
    [[dont_unroll]] for (uint i = 0; i < 4; i++) {
        uint at = page * pageBytes + i * quarter + 16 * lane;
        if (way == load) {
            uvec4 value = Word4(other + at).v;
            Word4(device + at).v = value;
            Word4(shadow + at).v = value;
            continue;
        }
        uvec4 value = Word4(device + at).v, changed = differing(value, Word4(shadow + at).v), bits = changed * 255;
        if (changed != uvec4(0)) {
            quarters++;
            if (way == post) {
                uvec4 nibbles = changed * 0x10204080u >> 28;
                mask[i / 2] |= (nibbles.x | nibbles.y << 4 | nibbles.z << 8 | nibbles.w << 12) << 16 * (i % 2);
                Word4(other + at).v = value;
            } else if (way == wide) {
                Word4(other + at).v = value & bits | Word4(other + at).v & ~bits;
            } else {
                storeExactly(other + at, value, changed);
            }
            if (way != reload) Word4(shadow + at).v = value;
        }
        if (way == reload) {
            value = value & bits | Word4(other + at).v & ~bits;
            Word4(device + at).v = value;
            Word4(shadow + at).v = value;
        }
    }
    if (way != reload && quarters >= 2) Word(bulk + 4 * page).v = uint(mark);
    if (way == post && quarters != 0) {
        Word(flags + 4 * page).v = 1;
        Word2(masks + 8 * (256 * page + lane)).v = mask;
    }
}
