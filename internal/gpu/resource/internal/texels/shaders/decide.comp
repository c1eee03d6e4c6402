// Reads a word of metadata, says what it clears, and marks that as no longer cleared, as drawing would.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "memory.glsl"

layout(push_constant) uniform Decide {
    uvec4 registers, colorOnes, alphaOne;
    Word metadata;
    Decision decision;
    uint kind, aspects, hasRegisters, tileStencil;
};

const uint dcc = 0, cmask = 1, colorAspect = 1, depthAspect = 2, stencilAspect = 4;

void main() {
    uint word = metadata.v, cleared = 0, expanded = 0;
    uvec4 value = registers;
    if (kind == dcc) {
        if ((word & 0x3f) == 0) {
            cleared = colorAspect;
            value = ((word & 0x80) != 0 ? colorOnes : uvec4(0)) | ((word & 0x40) != 0 ? alphaOne : uvec4(0));
        } else if ((word & 0xff) == 0x20 && hasRegisters != 0) {
            cleared = colorAspect;
        }
        expanded = ~0u;
    } else if (kind == cmask) {
        cleared = (word & 15) == 0 ? colorAspect : 0;
        expanded = ~0u;
    } else {
        if ((word & 15) == 0) cleared |= depthAspect & aspects;                         // ZMask
        if ((word & 0x300) == 0 && tileStencil != 0) cleared |= stencilAspect & aspects; // SMem
        expanded = ((cleared & depthAspect) != 0 ? 15 : 0) | ((cleared & stencilAspect) != 0 ? 0x300 : 0);
        if (hasRegisters == 0) value.x = floatBitsToUint(float(word >> 31)); // a texture's clear is 0 or 1, as the range shows
    }
    if (cleared != 0) metadata.v = word | expanded;
    decision.value = value;
    decision.aspects = cleared;
}
