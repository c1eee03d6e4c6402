#include "canvas.h"

static int row_at(float y) { return clampf(y, 0, HEIGHT); }
static int group_at(float x) { return clampf(x / LANES, 0, WIDTH / LANES); }

void fill_triangle(struct canvas *canvas, const struct point p[3], vec3 top, vec3 bottom, float opacity) {
    float area = (p[1].x - p[0].x) * (p[2].y - p[0].y) - (p[1].y - p[0].y) * (p[2].x - p[0].x);
    if (absf(area) < 1) return;
    // Each edge as a signed distance a*x + b*y + c, a little generous so that neighbours leave no seam.
    float a[3], b[3], c[3];
    for (int i = 0; i < 3; i++) {
        float dx = p[(i + 1) % 3].x - p[i].x, dy = p[(i + 1) % 3].y - p[i].y;
        float scale = (area > 0 ? 1 : -1) / root(dx * dx + dy * dy);
        a[i] = -dy * scale, b[i] = dx * scale, c[i] = 0.9f - a[i] * p[i].x - b[i] * p[i].y;
    }
    float y0 = minf(p[0].y, minf(p[1].y, p[2].y)), y1 = maxf(p[0].y, maxf(p[1].y, p[2].y));
    for (int y = row_at(y0); y < row_at(y1 + 1); y++) {
        float x0 = minf(p[0].x, minf(p[1].x, p[2].x)), x1 = maxf(p[0].x, maxf(p[1].x, p[2].x));
        for (int i = 0; i < 3; i++) {
            if (a[i] > 0) x0 = maxf(x0, -(b[i] * y + c[i]) / a[i]);
            if (a[i] < 0) x1 = minf(x1, -(b[i] * y + c[i]) / a[i]);
        }
        vec3 ink = mix(top, bottom, (y - y0) / (y1 - y0));
        ints solid = pack((struct colours){ink.r, ink.g, ink.b});
        for (int group = group_at(x0), end = group_at(x1 + LANES); group < end; group++) {
            floats x = LANE + (float)(group * LANES), cover = opacity;
            for (int i = 0; i < 3; i++) cover *= clamp_lanes(a[i] * x + (b[i] * y + c[i]), 0, 1);
            if (cover[0] == 1 && cover[LANES - 1] == 1) {
                canvas->rows[y][group] = solid;
                continue;
            }
            struct colours under = unpack(canvas->rows[y][group]);
            canvas->rows[y][group] = pack((struct colours){
                under.r + (ink.r - under.r) * cover, under.g + (ink.g - under.g) * cover, under.b + (ink.b - under.b) * cover});
        }
    }
}

void add_glow(struct canvas *canvas, struct point centre, float radius, float spread, vec3 colour) {
    float outer = radius + spread, inner = maxf(0, radius - spread);
    for (int y = row_at(centre.y - outer); y < row_at(centre.y + outer + 1); y++) {
        float dy2 = (y - centre.y) * (y - centre.y);
        float reach = root(maxf(0, outer * outer - dy2)), hole = root(maxf(0, inner * inner - dy2));
        for (int group = group_at(centre.x - reach); group < group_at(centre.x + reach + LANES); group++) {
            floats dx = LANE + (group * LANES - centre.x);
            if (dx[0] > -hole && dx[LANES - 1] < hole) continue;
            floats off = __builtin_elementwise_abs(__builtin_elementwise_sqrt(dx * dx + dy2) - radius);
            floats near = clamp_lanes(1 - off * (1 / spread), 0, 1), halo = near * near * near;
            floats light = 0.7f * halo + 2 * halo * halo * halo;
            struct colours under = unpack(canvas->rows[y][group]);
            canvas->rows[y][group] = pack((struct colours){
                under.r + colour.r * light, under.g + colour.g * light, under.b + colour.b * light});
        }
    }
}

// Five columns of seven dots for each character, with the top dot in the low bit.
static const uint8_t font[128][5] = {
    ['0'] = {0x3e, 0x41, 0x41, 0x41, 0x3e}, ['1'] = {0x00, 0x42, 0x7f, 0x40, 0x00}, ['2'] = {0x71, 0x49, 0x49, 0x49, 0x46},
    ['3'] = {0x41, 0x49, 0x49, 0x49, 0x36}, ['4'] = {0x0f, 0x08, 0x08, 0x08, 0x7f}, ['5'] = {0x4f, 0x49, 0x49, 0x49, 0x31},
    ['6'] = {0x3e, 0x49, 0x49, 0x49, 0x30}, ['7'] = {0x01, 0x01, 0x79, 0x05, 0x03}, ['8'] = {0x36, 0x49, 0x49, 0x49, 0x36},
    ['9'] = {0x06, 0x49, 0x49, 0x49, 0x3e}, ['A'] = {0x7e, 0x09, 0x09, 0x09, 0x7e}, ['B'] = {0x7f, 0x49, 0x49, 0x49, 0x36},
    ['C'] = {0x3e, 0x41, 0x41, 0x41, 0x41}, ['D'] = {0x7f, 0x41, 0x41, 0x41, 0x3e}, ['E'] = {0x7f, 0x49, 0x49, 0x49, 0x41},
    ['F'] = {0x7f, 0x09, 0x09, 0x09, 0x01}, ['G'] = {0x3e, 0x41, 0x41, 0x49, 0x79}, ['H'] = {0x7f, 0x08, 0x08, 0x08, 0x7f},
    ['I'] = {0x41, 0x41, 0x7f, 0x41, 0x41}, ['J'] = {0x20, 0x40, 0x40, 0x40, 0x3f}, ['K'] = {0x7f, 0x08, 0x14, 0x22, 0x41},
    ['L'] = {0x7f, 0x40, 0x40, 0x40, 0x40}, ['M'] = {0x7f, 0x02, 0x04, 0x02, 0x7f}, ['N'] = {0x7f, 0x02, 0x04, 0x08, 0x7f},
    ['O'] = {0x3e, 0x41, 0x41, 0x41, 0x3e}, ['P'] = {0x7f, 0x09, 0x09, 0x09, 0x06}, ['Q'] = {0x3e, 0x41, 0x51, 0x21, 0x5e},
    ['R'] = {0x7f, 0x09, 0x09, 0x09, 0x76}, ['S'] = {0x46, 0x49, 0x49, 0x49, 0x31}, ['T'] = {0x01, 0x01, 0x7f, 0x01, 0x01},
    ['U'] = {0x3f, 0x40, 0x40, 0x40, 0x3f}, ['V'] = {0x1f, 0x20, 0x40, 0x20, 0x1f}, ['W'] = {0x7f, 0x20, 0x10, 0x20, 0x7f},
    ['X'] = {0x63, 0x14, 0x08, 0x14, 0x63}, ['Y'] = {0x07, 0x08, 0x70, 0x08, 0x07}, ['Z'] = {0x61, 0x51, 0x49, 0x45, 0x43},
};

static void fill_square(struct canvas *canvas, int left, int top, int size, int32_t ink) {
    for (int y = top; y < top + size; y++)
        for (int x = left; x < left + size; x++) ((int32_t *)canvas->rows[y])[x] = ink;
}

static void write_dots(struct canvas *canvas, int left, int top, int size, vec3 colour, const char *text) {
    int32_t ink = pack((struct colours){colour.r, colour.g, colour.b})[0];
    for (; *text; text++, left += 7 * size)
        for (int column = 0; column < 5; column++)
            for (int dots = font[*text & 127][column], y = top; dots; dots >>= 1, y += size)
                if (dots & 1) fill_square(canvas, left + column * size, y, size, ink);
}

void write_text(struct canvas *canvas, struct point at, float align, int size, vec3 colour, const char *text) {
    int length = 0;
    while (text[length]) length++;
    int left = at.x - align * (7 * length - 2) * size, shadow = (size + 1) / 2;
    write_dots(canvas, left + shadow, at.y + shadow, size, (vec3){0.05f, 0.02f, 0.12f}, text);
    write_dots(canvas, left, at.y, size, colour, text);
}
