// Lets GCC's unwinder find frames as a console's libc does, through libkernel.
#include "guest.h"
struct unwind_info { u64 size; char name[256]; const u8 *header; u64 rest[4]; };
int sceKernelGetModuleInfoForUnwind(const void *, int, struct unwind_info *);

const void *_Unwind_Find_FDE(const u8 *pc, const void *bases[3]) {
    struct unwind_info info = {sizeof info};
    if (sceKernelGetModuleInfoForUnwind(pc, 1, &info)) return 0;
    const int *rows = (const int *)(info.header + 12), *found = 0;
    for (int i = 0; i < rows[-1] && info.header + rows[2 * i] <= pc; i++) found = &rows[2 * i];
    if (!found) return 0;
    bases[0] = bases[1] = 0;
    bases[2] = info.header + found[0];
    return info.header + found[1];
}

// The unwinder only needs these to initialise itself, and the tests have one thread.
int pthread_once(int *once, void (*f)(void)) { return *once || (*once = 1, f(), 0); }
int pthread_mutex_lock(void *m) { return 0; }
int pthread_mutex_unlock(void *m) { return 0; }
