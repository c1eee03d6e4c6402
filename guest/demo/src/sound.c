#include "sound.h"

int sceAudioOutInit(void), sceAudioOutOpen(int, int, int, uint32_t, uint32_t, uint32_t), sceAudioOutOutput(int, void *);
int scePthreadCreate(void **, void *, void *(*)(void *), void *, const char *);

enum { RATE = 48000, BLOCK = 512, NOTE_FRAMES = RATE / 8, ECHO_FRAMES = 3 * NOTE_FRAMES };
enum { SYSTEM_USER = 0xff, MAIN_PORT = 0, FLOAT_STEREO = 4 };

// Written by the game's thread.
static _Atomic unsigned pending_events, streak;
static _Atomic float wind;

// A plucked note.
struct voice { float phase, step, level, decay; };

static void pluck(struct voice *v, int semitones, float level, float seconds) {
    float hertz = 55;
    while (semitones-- > 0) hertz *= 1.0594631f;
    *v = (struct voice){0, hertz / RATE, level, 1 - 5 / (seconds * RATE)};
}

static float ring_out(struct voice *v) {
    v->phase = fraction(v->phase + v->step);
    v->level = v->level > 1e-5f ? v->level * v->decay : 0;
    return v->level * sine(v->phase + v->level * sine(2 * v->phase));
}

static struct {
    struct voice bass, arpeggio[4], chime;
    float crash, rush, echo[ECHO_FRAMES][2];
    uint32_t frame, seed;
} synth = {.seed = 1};

// Four bars in A minor, in semitones above the bass's lowest A.
static void play_note(uint32_t note) {
    static const int chords[4][4] = {{0, 7, 12, 15}, {8, 12, 15, 20}, {3, 10, 15, 19}, {10, 14, 17, 22}};
    static const int pattern[8] = {0, 1, 2, 3, 2, 3, 1, 2};
    const int *chord = chords[note / 16 % 4];
    pluck(&synth.arpeggio[note % 4], 24 + chord[pattern[note % 8]], 0.08f, 0.4f);
    if (note % 4 == 0) pluck(&synth.bass, chord[0], 0.22f, 0.45f);
}

static void start_effects(unsigned events) {
    static const int scale[8] = {0, 3, 5, 7, 10, 12, 15, 17};
    if (events & (EVENT_RING | EVENT_START)) pluck(&synth.chime, 48 + scale[streak % 8], 0.18f, 0.7f);
    if (events & EVENT_MISS) pluck(&synth.chime, 13, 0.25f, 0.3f);
    if (events & EVENT_CRASH) synth.crash = 2;
}

static void next_frame(float out[2]) {
    if (synth.frame % NOTE_FRAMES == 0) play_note(synth.frame / NOTE_FRAMES);
    float lead = ring_out(&synth.chime);
    for (int i = 0; i < 4; i++) lead += ring_out(&synth.arpeggio[i]);
    synth.rush += (between(&synth.seed, -1, 1) - synth.rush) * 0.04f;
    synth.crash = maxf(0, synth.crash - 3.0f / RATE);
    float centre = lead + ring_out(&synth.bass) + synth.rush * (wind + synth.crash);

    // The echo bounces from side to side.
    float *echo = synth.echo[synth.frame++ % ECHO_FRAMES];
    out[0] = centre + echo[0], out[1] = centre + echo[1];
    float left = echo[0];
    echo[0] = 0.45f * (lead + echo[1]), echo[1] = 0.7f * left;
}

static void *play(void *unused) {
    float block[BLOCK][2];
    sceAudioOutInit();
    int port = sceAudioOutOpen(SYSTEM_USER, MAIN_PORT, 0, BLOCK, RATE, FLOAT_STEREO);
    do {
        start_effects(__c11_atomic_exchange(&pending_events, 0, __ATOMIC_SEQ_CST));
        for (int i = 0; i < BLOCK; i++) next_frame(block[i]);
    } while (sceAudioOutOutput(port, block) > 0);
    return 0;
}

void sound_open(void) {
    void *thread;
    scePthreadCreate(&thread, 0, play, 0, "sound");
}

void sound_follow(const struct game *g, unsigned events) {
    streak = g->streak;
    wind = 0.05f + 0.4f * g->boost;
    pending_events |= events;
}
