// Catches exceptions that cross modules in both directions, using the title's own libc.
#include "errors.h"
static size_t heap_limit = 1 << 19;
extern "C" {
u64 libc_param[21] = {0xa8, 0, (u64)&heap_limit};
}

int main() {
    CHECK(malloc(1 << 19), 0); // the title's heap, not Caliban's
    CHECK(strcmp("a", "a"), 0); // Caliban's, not the title's stub
    try {
        fail(5);
    } catch (const Error &error) {
        CHECK(error.code, 5);
    }
    try {
        through([] { throw 7; });
    } catch (long) {
        CHECK(0, 1);
    } catch (int n) {
        CHECK(n, 7);
    }
    return verdict();
}
