// Uses each way of naming an import's library, and each kind of data.
#include "check.h"
IMPORT_FROM("libSceLibcInternal", strcmp);
int unnamed(void) BY_NID("libSceAgc", "23LRUSvY+-M");
int scePadInit(void), scePadNotYetKnown(void), fromOption(void), greet(int);
__attribute__((weak)) int optional(void);
extern __thread int greetings;
static __thread volatile int mine = 5;
static int (*volatile table[])(void) = {unnamed, scePadInit, scePadNotYetKnown, fromOption, optional};
__attribute__((constructor)) static void first(void) { mine++; }
int main(int argc, char **argv) {
    CHECK(strcmp(argv[0], "x"), table[argc]() + greet(mine) + greetings);
    return verdict();
}
