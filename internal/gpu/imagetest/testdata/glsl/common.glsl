// The one descriptor set of every program. RADV puts the bindings at bytes 0, 16, 32, 96, 128 and 160.
layout(binding = 0) uniform Constants { vec4 scale, offset, perInstance, tint; };
#define STORAGE layout(binding = 1, std430) coherent buffer Storage { uint words[]; }
#define TEXTURE(type) layout(binding = 2) uniform type image; layout(binding = 3) uniform sampler filtering
#define CANVAS layout(binding = 4, rgba8) writeonly uniform image2D canvas
