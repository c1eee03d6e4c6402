// Moves one level between a surface's layout and rows, which go by slice and then by sample.
// An invocation moves 8 rows of a run: a few elements that lie side by side in both.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require
#include "element.glsl"

layout(local_size_x = 16, local_size_y = 4) in;

// The log2s of a run's bytes in the surface and in the rows, and of its elements.
layout(constant_id = 0) const uint tiledSize = 0;
layout(constant_id = 1) const uint rowSize = 0;
layout(constant_id = 2) const uint run = 0;
layout(constant_id = 3) const bool retile = false;

layout(push_constant) uniform Tiling {
    uvec4 flips[4];       // 16 bits for each bit of a packed coordinate: what it flips in the offset
    uint64_t tiled, rows; // tiled is the first slab
    uint lo, hi;          // the offsets from it to move
    uint columns, size;   // in 16 bits each: the first x and the one after the last; the rows' pitch and height
    uint firstSlice, pitch, levelOffset, slabBytes, flip;
    uint block;   // a byte for each log2: width, height, depth and bytes
    uint samples; // log2
};

uint flipped(uint packed, int bit) { return flips[bit / 8][bit / 2 % 4] >> 16 * (bit % 2) & 0xffff & -(packed >> bit & 1); }

void main() {
    uvec3 id = gl_GlobalInvocationID;
    uint x = (columns & 0xffff) + (id.x << run), top = 8 * id.y, width = size & 0xffff, height = size >> 16;
    if (x >= columns >> 16 || top >= height) return;
    uint slice = id.z >> samples;
    uint packed = x & 1023 | (top & 1023) << 10 | (firstSlice + slice & 255) << 20 | id.z - (slice << samples) << 28;
    uint inBlock = flip;
    [[unroll]] for (int bit = 0; bit < 31; bit++) inBlock ^= flipped(packed, bit);
    uvec4 b = uvec4(block) >> uvec4(0, 8, 16, 24) & 255;
    uint start = (slice >> b.z) * slabBytes + levelOffset + (x >> b.x << b.w), rowOfBlocks = pitch << b.w;
    uint y0 = flipped(~0u, 10), y1 = flipped(~0u, 11), y2 = flipped(~0u, 12);
    uint64_t firstRow = rows + ((id.z * height + top) * width + x << rowSize - run), surface = tiled;
    uint rowBytes = width << rowSize - run, first = lo, end = hi;

    [[dont_unroll]] for (uint i = 0; i < 8; i++) {
        uint offset = start + (top + i >> b.y) * rowOfBlocks + (inBlock ^ (i & 1) * y0 ^ (i >> 1 & 1) * y1 ^ (i >> 2) * y2);
        if (top + i < height && offset >= first && offset < end) {
            uint64_t there = surface + offset, here = firstRow + i * rowBytes;
            if (tiledSize == rowSize) copy(retile ? there : here, retile ? here : there, rowSize);
            // Otherwise it is 16-bit depth, which the image has as floats.
            else if (retile) Short(there).v = uint16_t(uint(round(clamp(uintBitsToFloat(Word(here).v), 0, 1) * 65535)));
            else Word(here).v = floatBitsToUint(min(uint(Short(there).v) / 65535.0, 1));
        }
    }
}
