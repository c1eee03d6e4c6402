// Elements of 2^size bytes.
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#include "memory.glsl"

layout(buffer_reference, buffer_reference_align = 1) buffer Byte { uint8_t v; };
layout(buffer_reference, buffer_reference_align = 2) buffer Short { uint16_t v; };

uvec4 load(uint64_t at, uint size) {
    if (size == 0) return uvec4(uint(Byte(at).v), 0, 0, 0);
    if (size == 1) return uvec4(uint(Short(at).v), 0, 0, 0);
    if (size == 2) return uvec4(Word(at).v, 0, 0, 0);
    if (size == 3) return uvec4(Word2(at).v, 0, 0);
    return Word4(at).v;
}

void store(uint64_t at, uint size, uvec4 value) {
    if (size == 0) Byte(at).v = uint8_t(value.x);
    else if (size == 1) Short(at).v = uint16_t(value.x);
    else if (size == 2) Word(at).v = value.x;
    else if (size == 3) Word2(at).v = value.xy;
    else Word4(at).v = value;
}

// Drivers for the CPU move a component at a time, so the wider the better.
layout(buffer_reference, buffer_reference_align = 8) buffer Long { uint64_t v; };
layout(buffer_reference, buffer_reference_align = 16) buffer Long2 { u64vec2 v; };

void copy(uint64_t to, uint64_t from, uint size) {
    if (size == 4) Long2(to).v = Long2(from).v;
    else if (size == 3) Long(to).v = Long(from).v;
    else store(to, size, load(from, size));
}
