// Memory by device address.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

#ifndef ACCESS
#define ACCESS
#endif

layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint v; };
layout(buffer_reference, buffer_reference_align = 8) buffer Word2 { uvec2 v; };
layout(buffer_reference, buffer_reference_align = 16) buffer Word4 { uvec4 v; };

// What decide.comp leaves for clear.vert.
layout(buffer_reference, buffer_reference_align = 16) ACCESS buffer Decision {
    uvec4 value;
    uint aspects;
};
