// Nanoseconds of wall time per operation with eight threads at work, best of three. It builds for Linux too, as the baseline.
int printf(const char *, ...), clock_gettime(int, void *);
int pthread_create(void **, void *, void *(*)(void *), void *), pthread_join(void *, void **);
int pthread_mutex_init(void *, void *), pthread_mutex_destroy(void *), pthread_mutex_lock(void *), pthread_mutex_unlock(void *);
int pthread_rwlock_rdlock(void *), pthread_rwlock_wrlock(void *), pthread_rwlock_unlock(void *);
int pthread_cond_wait(void *, void *), pthread_cond_signal(void *);

enum { THREADS = 8 };
typedef struct { _Alignas(128) long opaque[8]; } lock; // zeros are a static initialiser on both systems
static lock shared, rwlock, own[THREADS], turns[THREADS];
static long counter, rounds;

#define WORK(name, ...) static void *name(void *arg) { \
    long id = (long)arg; \
    for (long i = 0; i < rounds; i++) { __VA_ARGS__; } \
    return (void *)id; \
}
WORK(own_mutex, pthread_mutex_lock(&own[id]), pthread_mutex_unlock(&own[id]))
WORK(one_mutex, pthread_mutex_lock(&shared), counter++, pthread_mutex_unlock(&shared))
WORK(mostly_readers, (i % 64 ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&rwlock), pthread_rwlock_unlock(&rwlock))
WORK(create_destroy, lock m; pthread_mutex_init(&m, 0), pthread_mutex_lock(&m), pthread_mutex_unlock(&m), pthread_mutex_destroy(&m))
WORK(cond_ring, pthread_mutex_lock(&shared);
    while (counter % THREADS != id) pthread_cond_wait(&turns[id], &shared);
    pthread_cond_signal(&turns[++counter % THREADS]), pthread_mutex_unlock(&shared))
static void *nothing(void *arg) { return arg; }
WORK(create_join, void *thread; pthread_create(&thread, 0, nothing, 0), pthread_join(thread, 0))

static double now(void) {
    long t[2];
    clock_gettime(0, t);
    return t[0] % 100000 * 1e9 + t[1];
}

static void measure(const char *name, void *(*work)(void *), long each) {
    double best = 1e18;
    rounds = each;
    for (int run = 0; run < 3; run++) {
        void *threads[THREADS];
        double start = now();
        for (long i = counter = 0; i < THREADS; i++) pthread_create(&threads[i], 0, work, (void *)i);
        for (int i = 0; i < THREADS; i++) pthread_join(threads[i], 0);
        double took = (now() - start) / (THREADS * rounds);
        if (took < best) best = took;
    }
    printf("%s %.2f\n", name, best);
}
#define MEASURE(work, each) measure(#work, work, each)

int main(void) {
    MEASURE(own_mutex, 1000000);
    MEASURE(one_mutex, 200000);
    MEASURE(mostly_readers, 200000);
    MEASURE(create_destroy, 200000);
    MEASURE(cond_ring, 2000);
    MEASURE(create_join, 100);
    return 0;
}
