#version 450
layout(DOMAIN) in;

layout(location = 1) in vec4 cornerShades[];
layout(location = 2) patch in vec2 patchShade;
layout(location = 1) out vec4 shade;

void main() {
    float u = gl_TessCoord.x, v = gl_TessCoord.y;
    vec4 origin = gl_in[0].gl_Position;
    gl_Position = origin + u * (gl_in[1].gl_Position - origin) + v * (gl_in[2].gl_Position - origin);
    shade = vec4(u * cornerShades[0].r + v * cornerShades[1].g, v, patchShade.x, gl_PrimitiveID / 16.0) / vec4(2, 1, 1, 1);
    // This is far from linear, so it shows where the points are and how they are joined.
    shade.g = mix(shade.g, abs(2 * fract(3.7 * u + 5.3 * v + 4 * u * v) - 1), patchShade.y);
#ifdef POINTS
    gl_PointSize = 1;
#endif
}
