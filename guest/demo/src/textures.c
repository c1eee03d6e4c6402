#include "textures.h"
#include "shaders/layout.h"

typedef uint8_t texel __attribute__((ext_vector_type(4)));
typedef uint16_t texel_sum __attribute__((ext_vector_type(4)));

struct image *paint(int width, int height, int levels, bool repeats, vec4 (*colour)(float, float)) {
    static texel texels[2048 * 512 * 4 / 3];
    texel *out = texels, *above = texels;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            vec4 c = colour((x + 0.5f) / width, (y + 0.5f) / height) * 255 + 0.5f;
            *out++ = __builtin_convertvector(__builtin_elementwise_min(__builtin_elementwise_max(c, (vec4)0), (vec4)255), texel);
        }
    for (int level = 1, w = width, h = height; level < levels; level++, above += w * h, w /= 2, h /= 2)
        for (int y = 0; y < h; y += 2)
            for (int x = 0; x < w; x += 2) {
                texel_sum sum = 2;
                for (int i = 0; i < 4; i++) sum += __builtin_convertvector(above[(y + i / 2) * w + x + i % 2], texel_sum);
                *out++ = __builtin_convertvector(sum / 4, texel);
            }
    return gpu_texture(width, height, levels, repeats, (uint32_t *)texels);
}

// Layers of noise, from 0 to 1.
static float fractal(float x, float y, int period, int layers) {
    float sum = 0, weight = 0.5f;
    for (; layers--; x *= 2, y *= 2, period *= 2, weight /= 2) sum += weight * noise(x, y, period);
    return sum + weight;
}

// The alpha is how clear the sky is, for the sun.
static vec4 sky(float u, float v) {
    float x = (2 * u - 1) * SKY_WIDTH, y = (1 - v) * SKY_HEIGHT, dx = x - SUN_X, dy = y - SUN_Y;
    float near_sun = 1 / (1 + 26 * (0.45f * dx * dx + 1.5f * dy * dy)), clear = 1;
    vec3 haze = mix((vec3){0.74f, 0.33f, 0.5f}, (vec3){1, 0.6f, 0.36f}, 1.15f / (1 + 5 * dx * dx));
    vec3 colour = mix(mix(haze, (vec3){0.36f, 0.19f, 0.48f}, smooth(y / 0.24f)), (vec3){0.04f, 0.07f, 0.24f}, smooth((y - 0.08f) / 0.42f));
    colour += (vec3){0.5f, 0.3f, 0.06f} * near_sun * (0.4f + 0.6f * near_sun);

    float star = (hash(u * 2048, v * 512) >> 8) / 0x1p24f;
    if (star > 0.9985f) colour += (star - 0.9985f) * 420 * smooth((y - 0.2f) / 0.2f);

    vec3 on_moon = (vec3){x + 0.2f, y - 0.275f, 0} / 0.075f;
    float inside = 1 - dot(on_moon, on_moon);
    if (inside > 0) {
        on_moon.z = root(inside);
        float lit = clampf(dot(on_moon, (vec3){0.9f, -0.35f, -0.05f}), 0, 1) * (0.35f + fractal(on_moon.x * 3 + 9, on_moon.y * 3 + 9, 64, 3));
        colour = mix(colour, colour * 0.92f + (vec3){0.75f, 0.6f, 0.5f} * lit, inside * 30);
    }

    // The clouds are a flat layer, lit from below on the side toward the sun.
    float far = 1 / (y + 0.09f), cx = x * far * 0.8f + 40, cy = far * 1.7f;
    float cloud = fractal(cx, cy, 256, 5), cover = smooth((cloud - 0.52f) / 0.2f) * smooth(y / 0.06f) * smooth((0.5f - y) / 0.3f);
    if (cover > 0) {
        float lit = 0.45f + (cloud - fractal(cx - 0.1f * dx, cy + 0.16f, 256, 3)) * 4.5f;
        vec3 shade = mix((vec3){0.25f, 0.14f, 0.36f}, (vec3){0.75f, 0.36f, 0.38f}, near_sun * 1.5f);
        colour = mix(colour, mix(shade, mix((vec3){0.92f, 0.4f, 0.48f}, (vec3){1.1f, 0.85f, 0.5f}, near_sun * 2), lit), 0.9f * cover);
        clear = 1 - 0.8f * cover;
    }

    for (int range = 0; range < 2 && y < 0.11f; range++) {
        float ridge = (0.085f - 0.03f * range) * (fractal(x * (7 + 3 * range) + 30, 5 * range, 256, 4) * 1.5f - 0.25f) * minf(1, 0.35f + 2.2f * absf(dx));
        float covered = clampf((ridge - y) * 800, 0, 1);
        colour = mix(colour, mix(haze, (vec3){0.42f, 0.2f, 0.44f}, 0.1f + 0.14f * range + 6 * y), covered), clear *= 1 - covered;
    }
    return with_w(colour, clear);
}

// The two slopes and the height of a sum of waves that repeats.
static vec4 waves(float u, float v) {
    vec3 sum = 0;
    uint32_t seed = 77;
    for (int i = 0; i < 28; i++) {
        float number = 2 + 0.035f * i * i, angle = between(&seed, -0.2f, 0.2f);
        float across = __builtin_rintf(number * sine(angle)), along = __builtin_rintf(number * cosine(angle));
        float phase = across * u + along * v + between(&seed, 0, 1), slope = cosine(phase) / number;
        sum += (vec3){across * slope, along * slope, 3 * sine(phase) / number};
    }
    return with_w(0.5f + sum * (vec3){0.06f, 0.05f, 0.09f}, 1);
}

static vec4 rock(float u, float v) {
    float rough = fractal(8 * u, 8 * v, 8, 5), strata = noise(0.5f, 24 * v + 2 * rough, 24);
    return with_w((vec3){1, 0.97f, 0.95f} * (0.4f + 0.5f * rough + 0.3f * strata), 0);
}

// The alpha has the veins that shine.
static vec4 crystal(float u, float v) {
    float rough = fractal(4 * u, 4 * v, 4, 4), vein = 1 - minf(1, 26 * absf(rough - 0.5f));
    return with_w(0.5f + 0.45f * rough, 0.2f + 0.9f * vein * vein);
}

static vec4 hull(float u, float v) {
    float row = 5 * v, column = 4 * u + 0.5f * (int)row;
    float seam = minf(absf(fraction(row + 0.5f) - 0.5f), absf(fraction(column + 0.5f) - 0.5f));
    return with_w((0.86f + 0.12f * noise((int)column, (int)row, 4)) * minf(1, 0.6f + 16 * seam), 1);
}

void make_textures(struct textures *t) {
    t->sky = paint(2048, 512, 1, false, sky);
    t->waves = paint(256, 256, 9, true, waves);
    t->rock = paint(256, 256, 9, true, rock);
    t->crystal = paint(256, 256, 9, true, crystal);
    t->hull = paint(256, 256, 9, true, hull);
}
