// Lays the glow over the picture.
struct Varyings { vec4 uv; };

vec4 vertex(uint index, uint instance, OUT(Varyings) v) { return cover(index, v.uv); }

vec4 pixel(Varyings v) { return first(v.uv.xy); }
