#include "check.h"
struct Counter {
    Counter() { printf("constructed\n"); }
} counter;
extern "C" {
EXPORT __thread int greetings = 3;
EXPORT int greet(int n) { return greetings += n; }
EXPORT int nothing(void) { return 0; }
}
