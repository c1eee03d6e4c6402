// glslangValidator -V --target-env vulkan1.2 -g0 scale.comp -o scale.spv
#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant) uniform Push { Words data; };
layout(binding = 0) uniform Params { uint factor; };

void main() { data.at[gl_GlobalInvocationID.x] *= factor; }
