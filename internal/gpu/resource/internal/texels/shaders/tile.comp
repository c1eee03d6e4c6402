// Moves one level between a surface's layout and tight rows, which go by slice and then by sample.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "element.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

layout(push_constant) uniform Tiling {
    uint equation[16];
    uint64_t tiled, rows; // tiled is the first slab
    uint lo, hi;          // the offsets from it to move
    uint size, tail;      // x and y in 16 bits each
    uint firstSlice, pitch, levelOffset, slabBytes, flip;
    uint block;   // a byte for each log2: width, height, depth and bytes
    uint element; // a byte for each log2: bytes in the surface, bytes in the rows, and samples
    uint retile;
};

uvec4 bytes(uint word) { return uvec4(word) >> uvec4(0, 8, 16, 24) & 255; }

void main() {
    uvec3 id = gl_GlobalInvocationID;
    uint width = size & 0xffff, height = size >> 16;
    if (id.x >= width || id.y >= height) return;
    uvec4 b = bytes(block), e = bytes(element);
    uint slice = id.z >> e.z, x = id.x + (tail & 0xffff), y = id.y + (tail >> 16);
    uint packed = x & 1023 | (y & 1023) << 10 | (firstSlice + slice & 255) << 20 | id.z - (slice << e.z) << 28;
    uint offset = flip;
    for (int i = 0; i < 16; i++) offset ^= (bitCount(packed & equation[i]) & 1) << i;
    offset += (slice >> b.z) * slabBytes + levelOffset + ((id.y >> b.y) * pitch + (id.x >> b.x) << b.w);
    if (offset < lo || offset >= hi) return;

    uint64_t there = tiled + offset, here = rows + ((id.z * height + id.y) * width + id.x << e.y);
    uvec4 value = retile != 0 ? load(here, e.y) : load(there, e.x);
    if (e.x != e.y) // 16-bit depth, which the image has as floats
        value.x = retile != 0 ? uint(round(clamp(uintBitsToFloat(value.x), 0, 1) * 65535)) : floatBitsToUint(min(value.x / 65535.0, 1));
    if (retile != 0) store(there, e.x, value);
    else store(here, e.y, value);
}
