// Skimmer: fly through the rings and past the spires. It plays itself until someone takes over.
#include "draw.h"
#include "game.h"
#include "sound.h"

int printf(const char *, ...);
int sceUserServiceInitialize(void *), sceUserServiceGetInitialUser(int *);
int scePadInit(void), scePadOpen(int, int, int, void *), scePadReadState(int, void *);
int scePadSetVibration(int, const uint8_t *), scePadSetLightBar(int, const uint8_t *);

enum { UP = 0x10, RIGHT = 0x20, DOWN = 0x40, LEFT = 0x80, R2 = 0x200, CROSS = 0x4000 };

struct pad_data {
    uint32_t buttons;
    uint8_t left_x, left_y, rest[114];
} __attribute__((aligned(8)));

static float direction(uint8_t stick, bool less, bool more) {
    float lean = (stick - 128) / 127.0f;
    return clampf((absf(lean) > 0.15f ? lean : 0) + more - less, -1, 1);
}

static struct controls read_controls(int pad) {
    struct pad_data d;
    if (scePadReadState(pad, &d) < 0) return (struct controls){0};
    return (struct controls){
        .x = direction(d.left_x, d.buttons & LEFT, d.buttons & RIGHT),
        .y = -direction(d.left_y, d.buttons & UP, d.buttons & DOWN),
        .boost = d.buttons & (CROSS | R2),
    };
}

static void give_feedback(int pad, const struct game *g) {
    scePadSetVibration(pad, (uint8_t[]){255 * g->shock, g->autopilot ? 0 : 60 * g->boost});
    scePadSetLightBar(pad, (uint8_t[]){255 * g->shock, 160 * (1 - g->shock), 255 * (1 - g->shock), 0});
}

// Reads a number that a given character ends, or returns 0.
static int read_number(const char **text, char end) {
    int n = 0;
    while (**text >= '0' && **text <= '9' && n < 10000) n = 10 * n + *(*text)++ - '0';
    return **text == end ? (*text)++, n : 0;
}

int main(int argc, char **argv) {
    static struct game game;
    const char *size = argc > 1 ? argv[1] : "1920x1080";
    int user = 0, width = read_number(&size, 'x'), height = read_number(&size, 0);
    if (argc > 2 || height < 90 || height > 2160 || width < height || width > 3840 || 3 * width > 7 * height) {
        printf("Skimmer: the one argument is a size from 160x90 to 3840x2160, between square and 21:9.\n");
        return 2;
    }
    sceUserServiceInitialize(0);
    sceUserServiceGetInitialUser(&user);
    scePadInit();
    int pad = scePadOpen(user, 0, 0, 0);
    if (!draw_open(width, height)) {
        printf("Skimmer: cannot open the display\n");
        return 1;
    }
    sound_open();
    game_start(&game);
    printf("Skimmer: steer with the left stick or the arrow keys, and boost with Cross or Space.\n");
    for (;;) {
        unsigned events = game_step(&game, read_controls(pad));
        if (events & EVENT_START) printf("You have the controls.\n");
        if (events & EVENT_GAME_OVER) printf("Game over: %d points.\n", game.score);
        give_feedback(pad, &game);
        sound_follow(&game, events);
        draw_frame(&game, events);
    }
}
