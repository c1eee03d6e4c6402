#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1) restrict writeonly buffer Out { uvec4 o[]; };
layout(binding = 2) restrict readonly buffer In { uvec2 blocks[]; };

uvec3 rgb565(uint c) {
    uint r = c >> 11, g = c >> 5 & 63, b = c & 31;
    return uvec3(r << 3 | r >> 2, g << 2 | g >> 4, b << 3 | b >> 2);
}
uint opaque(uvec3 c) { return c.x | c.y << 8 | c.z << 16 | 0xff000000; }

void main() {
    uvec2 at = gl_GlobalInvocationID.xy, block = blocks[at.y * 1024 + at.x];
    uvec3 a = rgb565(block.x & 0xffff), b = rgb565(block.x >> 16);
    uvec4 palette = uvec4(opaque(a), opaque(b), opaque((a + b) / 2), 0);
    if ((block.x & 0xffff) > block.x >> 16) palette.zw = uvec2(opaque((a * 2 + b) / 3), opaque((a + b * 2) / 3));
    for (uint row = 0; row < 4; row++) {
        uvec4 picks = uvec4(block.y >> 8 * row) >> uvec4(0, 2, 4, 6) & 3;
        o[(at.y * 4 + row) * 1024 + at.x] = uvec4(palette[picks.x], palette[picks.y], palette[picks.z], palette[picks.w]);
    }
}
