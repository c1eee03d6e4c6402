#version 450
// Shows a display buffer as sRGB, with the conversions of libSceVideoOut's screenshots.
layout(binding = 0) uniform texture2D picture;
layout(binding = 1) uniform sampler bilinear;
layout(push_constant) uniform Frame {
	vec2 size; // in pixels; the image may be larger
	uint encoding, blueFirst;
};
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 color;

const uint linear10 = 2, pq10 = 3; // framework.Encoding

vec3 encodeSRGB(vec3 light) {
	light = clamp(light, 0, 1);
	return mix(1.055 * pow(light, vec3(1 / 2.4)) - 0.055, 12.92 * light, lessThanEqual(light, vec3(0.0031308)));
}

// SMPTE ST 2084, with paper white at 1, and then BT.2020's primaries to BT.709's.
vec3 decodePQ(vec3 signal) {
	vec3 p = pow(signal, vec3(1 / 78.84375));
	vec3 light = 10000.0 / 203 * pow(max(p - 0.8359375, 0) / (18.8515625 - 18.6875 * p), vec3(1 / 0.1593017578125));
	return light * mat3(1.6605, -0.5876, -0.0728, -0.1246, 1.1329, -0.0083, -0.0182, -0.1006, 1.1187);
}

vec3 tap(vec2 at) {
	vec2 whole = textureSize(sampler2D(picture, bilinear), 0);
	return textureLod(sampler2D(picture, bilinear), clamp(at, vec2(0.5), size - 0.5) / whole, 0).rgb;
}

void main() {
	// Four taps keep a picture that is much larger than the window from shimmering.
	vec2 at = place * size, spread = (fwidth(at) - 1) / 4;
	vec3 c = spread.x < 0.1 ? tap(at) : (tap(at + spread) + tap(at - spread) + tap(at + spread * vec2(1, -1)) + tap(at - spread * vec2(1, -1))) / 4;
	c = blueFirst != 0 ? c.bgr : c;
	c = encoding == pq10 ? decodePQ(c) : c;
	color = vec4(encoding >= linear10 ? encodeSRGB(c) : c, 1);
}
