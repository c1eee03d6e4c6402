// One slice of a multisampled image as rows, which go by sample. Vulkan cannot copy those.
#include "element.glsl"

layout(push_constant) uniform Samples {
    uint64_t rows;
    uint width, height, size;
    uint stencilBit;
};

uint64_t place(uvec2 at, uint index) { return rows + ((index * height + at.y) * width + at.x << size); }
