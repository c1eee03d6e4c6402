// Each title is built twice, to call the POSIX names and, with SCE defined, the scePthread ones.
#include "check.h"
#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"

enum { EPERM = 1, ESRCH = 3, EDEADLK = 11, EBUSY = 16, EINVAL = 22, EAGAIN = 35, ENOTSUP = 45, ETIMEDOUT = 60 };
int *__error(void);

#define CALL(name, ...) ({ extern int name(); name(__VA_ARGS__); })
#define CALL64(name, ...) ({ extern u64 name(); name(__VA_ARGS__); })
#ifdef SCE
#define PICK(posix, sce) sce
#define CODE(number) (0x80020000 | (number))
#define FAILS(call, number) RETURNS(call, CODE(number))
#else
#define PICK(posix, sce) posix
#define CODE(number) (number)
#define FAILS(call, number) (RETURNS(call, -1), CHECK(*__error(), number))
#endif
// P(mutex_lock, MutexLock, &m) calls pthread_mutex_lock or scePthreadMutexLock, and SEM the same for sem_ and scePthreadSem.
#define P(posix, sce, ...) CALL(PICK(pthread_##posix, scePthread##sce), __VA_ARGS__)
#define P64(posix, sce, ...) CALL64(PICK(pthread_##posix, scePthread##sce), __VA_ARGS__)
#define SEM(posix, sce, ...) CALL(PICK(sem_##posix, scePthreadSem##sce), __VA_ARGS__)
#define OK(call) RETURNS(call, 0)
#define GIVES(call, number) RETURNS(call, CODE(number))
#define NIL ((void *)0)

typedef struct { u64 opaque[2]; } semaphore;

static inline void *spawn_with(void **attr, void *(*entry)(void *), void *arg) {
    void *thread;
    OK(P(create, Create, &thread, attr, entry, arg, "test"));
    return thread;
}
static inline void *spawn(void *(*entry)(void *), void *arg) { return spawn_with(NIL, entry, arg); }

static inline u64 join(void *thread) {
    u64 result = -1;
    OK(P(join, Join, thread, &result));
    return result;
}

static inline void wait_for(volatile int *counter, int value) {
    while (*counter < value) sceKernelUsleep(100);
}
#define COUNT(counter) __atomic_add_fetch(&(counter), 1, __ATOMIC_SEQ_CST)

// SOON is a timeout of a millisecond, in the form that the names in use take.
static inline int64_t *soon_on(int clock) {
    static __thread int64_t at[2];
    CALL(clock_gettime, clock, at);
    at[1] += 1000000;
    at[0] += at[1] / 1000000000;
    at[1] %= 1000000000;
    return at;
}
#define SOON PICK(soon_on(0), 1000)
