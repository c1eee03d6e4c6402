// Work that keeps the processor busy and calls almost nothing. It prints milliseconds, and also builds for Linux.
#include <stddef.h>
#include <stdint.h>
int printf(const char *, ...), clock_gettime(int, void *);
void *malloc(size_t);

static _Thread_local uint64_t seed = 1;
static __attribute__((noinline)) uint32_t next(void) { return (seed = seed * 6364136223846793005 + 1442695040888963407) >> 32; }

static double now(void) {
    int64_t t[2];
    clock_gettime(0, t);
    return t[0] % 100000 * 1e3 + t[1] / 1e6;
}

static uint32_t fractal(uint32_t *unused) {
    uint32_t steps = 0;
    for (int row = 0; row < 400; row++)
        for (int column = 0; column < 600; column++) {
            float x = 0, y = 0;
            for (int i = 0; i < 400 && x * x + y * y < 4; i++, steps++) {
                float nextX = x * x - y * y + column / 200.f - 2;
                y = 2 * x * y + row / 200.f - 1, x = nextX;
            }
        }
    return steps;
}

static void sift(uint32_t *heap, size_t at, size_t size) {
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        if (child + 1 < size && heap[child + 1] > heap[child]) child++;
        if (heap[at] >= heap[child]) return;
        uint32_t parent = heap[at];
        heap[at] = heap[child], heap[child] = parent;
    }
}

enum { SORTED = 1 << 19, WORDS = 1 << 24 };

static uint32_t sort(uint32_t *words) {
    for (size_t i = 0; i < SORTED; i++) words[i] = next();
    for (size_t i = SORTED / 2; i--;) sift(words, i, SORTED);
    for (size_t size = SORTED; --size;) words[0] = words[size], sift(words, 0, size);
    return words[0];
}

// This one shows the size of the host's pages, and its thread-local the relinker's work.
static uint32_t scatter(uint32_t *words) {
    for (int i = 0; i < 1 << 23; i++) words[next() % WORDS]++;
    return words[0];
}

int main(void) {
    static const struct { const char *name; uint32_t (*run)(uint32_t *); } parts[] = {{"fractal", fractal}, {"sort", sort}, {"scatter", scatter}};
    uint32_t *words = malloc(4 * WORDS);
    for (size_t i = 0; i < WORDS; i++) words[i] = i;
    for (int i = 0; i < 9; i++) {
        double start = now();
        volatile uint32_t result = parts[i % 3].run(words);
        printf("%s %.3f\n", parts[i % 3].name, now() - start);
    }
    return 0;
}
