#include "hud.h"
#include "shaders/layout.h"
#include "textures.h"

int snprintf(char *, size_t, const char *, ...);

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
    ['*'] = {0x0f, 0x3f, 0x7f, 0x3f, 0x0f}, // a shield
};

// A glyph's cell, in dots.
enum { CELL_WIDTH = 8, CELL_HEIGHT = 10, FIRST_CHARACTER = ' ', MAX_GLYPHS = 160 };

struct glyph {
    vec4 box; // left, top, width and height, as parts of the screen
    vec4 ink; // w is the cell
};

static struct image *atlas;
static float screen_aspect;
static struct glyph glyphs[MAX_GLYPHS];
static int used;

static bool has_dot(int character, int x, int y) { return x >= 0 && x < 5 && y >= 0 && font[character][x] >> y & 1; }

// Half the distance to the nearest stroke. Strokes join neighbouring dots, and go diagonally only where there is no other way.
static vec4 strokes(float u, float v) {
    static const int steps[][2] = {{0, 0}, {1, 0}, {0, 1}, {1, 1}, {-1, 1}};
    int c = FIRST_CHARACTER + (int)(u * GLYPH_COLUMNS) + (int)(v * GLYPH_ROWS) * GLYPH_COLUMNS;
    vec3 p = {fraction(u * GLYPH_COLUMNS) * CELL_WIDTH - 2, fraction(v * GLYPH_ROWS) * CELL_HEIGHT - 2, 0};
    float nearest = 4;
    for (int x = 0; x < 5; x++)
        for (int y = 0; y < 7; y++)
            for (int i = 0; i < 5 && has_dot(c, x, y); i++) {
                int dx = steps[i][0], dy = steps[i][1];
                if (!has_dot(c, x + dx, y + dy) || (dx && dy && c != '*' && (has_dot(c, x + dx, y) || has_dot(c, x, y + dy)))) continue;
                vec3 from = p - (vec3){x, y, 0}, step = {dx, dy, 0}, off = from - step * clampf(dot(from, step) / maxf(1, dot(step, step)), 0, 1);
                nearest = minf(nearest, dot(off, off));
            }
    return root(nearest) / 2;
}

void hud_open(float aspect) {
    screen_aspect = aspect;
    atlas = paint(1024, 256, 3, false, strokes);
}

// x and y are parts of the screen, and so is the height. Align is 0 for left and 1 for right.
static void write(float x, float y, float align, float height, vec3 colour, const char *text) {
    float width = height * CELL_WIDTH / CELL_HEIGHT / screen_aspect, advance = 0.82f * width;
    int length = 0;
    while (text[length]) length++;
    x -= align * (advance * (length - 1) + width);
    for (; *text && used < MAX_GLYPHS; text++, x += advance)
        if (*text != ' ') glyphs[used++] = (struct glyph){{x, y, width, height}, with_w(colour, *text - FIRST_CHARACTER)};
}

void hud_draw(const struct game *g, struct buffer frame) {
    const vec3 white = {1, 1, 1}, gold = {1, 0.8f, 0.35f}, cyan = {0.35f, 0.95f, 1.2f};
    char text[32];
    used = 0;
    if (g->autopilot) {
        write(0.028f, 0.035f, 0, 0.105f, white, g->wait > 0 ? "GAME OVER" : "SKIMMER");
        write(0.034f, 0.14f, 0, 0.034f, gold, "A DEMO FOR CALIBAN");
        write(0.5f, 0.94f, 0.5f, 0.032f, mix(cyan, white, 0.5f + sine(g->time)), "STEER WITH STICK OR ARROWS   BOOST WITH CROSS OR SPACE");
    } else {
        write(0.03f, 0.045f, 0, 0.04f, white, "SHIELDS");
        for (int i = 0; i < FULL_SHIELDS; i++) write(0.028f + 0.036f * i, 0.09f, 0, 0.07f, cyan * (i < g->shields ? 1 : 0.2f), "*");
    }
    snprintf(text, sizeof text, "%06d", g->score);
    write(0.972f, 0.04f, 1, 0.07f, white, text);
    if (g->autopilot && g->best > 0) snprintf(text, sizeof text, "BEST %d", g->best);
    else snprintf(text, sizeof text, "STREAK %d", g->streak);
    write(0.968f, 0.11f, 1, 0.036f, gold, text);
    struct bindings b = {frame, .items = gpu_temporary(glyphs, used * sizeof *glyphs), .first = atlas};
    gpu_draw(PROGRAM_glyph, CULL_NONE, &b, 6 * used, 1);
}
