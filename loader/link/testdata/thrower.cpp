#include "errors.h"
Error::~Error() {}
DiskError::~DiskError() {}
void fail(int code) {
    Noisy local{"the thrower"};
    DiskError error;
    error.code = code;
    throw error;
}
void through(void (*f)()) {
    Noisy local{"the library"};
    f();
}
__attribute__((constructor)) static void starts() { printf("thrower starts\n"); }
