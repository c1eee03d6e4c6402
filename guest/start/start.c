// Start-up code and parameter blocks, for an executable or (with PRX defined) a module.
#include "guest.h"

#define PRIVATE __attribute__((visibility("hidden")))
#define PARAM __attribute__((section(".sce_param"), used))
#define SDK_VERSIONS 0x0200000908050001

typedef void (*Routine)(void);
extern PRIVATE Routine __init_array_start[], __init_array_end[], __fini_array_start[], __fini_array_end[];

PRIVATE void *__dso_handle = &__dso_handle;

static void construct(void) {
    for (Routine *r = __init_array_start; r != __init_array_end; r++) (*r)();
}

static void destruct(void) {
    for (Routine *r = __fini_array_end; r != __fini_array_start;) (*--r)();
}

#ifdef PRX

PARAM static u64 module_param[4] = {0x20, 0x33c13f4bf, SDK_VERSIONS, 1};

__attribute__((weak)) PRIVATE int module_start(size_t size, const void *arguments) { return 0; }
__attribute__((weak)) PRIVATE int module_stop(size_t size, const void *arguments) { return 0; }

int _init(size_t size, const void *arguments) {
    construct();
    return module_start(size, arguments);
}

int _fini(size_t size, const void *arguments) {
    int status = module_stop(size, arguments);
    destruct();
    return status;
}

#else

void _init_env(void *), exit(int);
int atexit(Routine), main(int, char **);

// A title may define its own.
__attribute__((weak)) u64 libc_param[21] = {0xa8}, memory_param[7] = {0x38}, fs_param[2] = {0x10};

PARAM static u64 process_param[12] = {
    0x60, 0x54942524f, SDK_VERSIONS, [7] = (u64)libc_param, (u64)memory_param, (u64)fs_param, 0, 1,
};

void _start(u64 *arguments) {
    _init_env(arguments);
    // The empty asm hides from the compiler that these are two arrays, which it would take to differ.
    Routine *finalizers = __fini_array_start;
    __asm__("" : "+r"(finalizers));
    if (finalizers != __fini_array_end) atexit(destruct);
    construct();
    exit(main((int)arguments[0], (char **)(arguments + 1)));
}

#endif
