// Each leaf serves the case in which nothing fails and nobody has to sleep or be woken.
#include <stdbool.h>
#include "leaf.h"
#include "leaves.h"

struct pthread_settings pthread_settings;

#define LOCAL ((struct thread_local_state __seg_gs *)pthread_settings.local_offset)
#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define IS_OBJECT(pointer) __builtin_expect((uintptr_t)(pointer) > LAST_MARKER, 1)

// A held lock is tried this often, with pauses that double, before its thread parks: some microseconds in all.
enum { SPIN_ROUNDS = 8 };

static inline bool swap(uint32_t *word, uint32_t from, uint32_t to) {
    return __builtin_expect(__sync_bool_compare_and_swap(word, from, to), 1);
}

static inline void back_off(int round) {
    for (int i = 2 << round; i > 0; i--) __builtin_ia32_pause();
}

void *pthread_leaf_self(void) {
    void *self = LOCAL->self;
    return self ? self : LEAF_SLOW(pthread_leaf_self)();
}

uint64_t pthread_leaf_getspecific(uint32_t key) {
    if (key >= MAX_KEYS || LOCAL->keys[key].generation != pthread_settings.generations[key]) return 0;
    return LOCAL->keys[key].value;
}

int pthread_leaf_setspecific(uint32_t key, uint64_t value) {
    uint64_t generation = key < MAX_KEYS ? pthread_settings.generations[key] : 0;
    if (generation % 2 == 0 || !LOCAL->self) return LEAF_SLOW(pthread_leaf_setspecific)(key, value);
    LOCAL->keys[key].value = value;
    LOCAL->keys[key].generation = generation;
    return 0;
}

int pthread_leaf_once(uint32_t *state, void *routine) {
    return LOAD(*state) == ONCE_DONE ? 0 : LEAF_SLOW(pthread_leaf_once)(state, routine);
}

int pthread_leaf_mutex_init(struct block **slot, struct block **attr) {
    bool usable = !attr || (IS_OBJECT(*attr) && (*attr)->kind == KIND_MUTEX_ATTR);
    if (!usable || LOCAL->spare_count == 0) return LEAF_SLOW(pthread_leaf_mutex_init)(slot, attr);
    struct block *b = LOCAL->spare[--LOCAL->spare_count];
    b->mutex = (struct mutex){.type = attr ? (*attr)->mutex_attr.type : MUTEX_ERROR_CHECK};
    b->kind = KIND_MUTEX;
    *slot = b;
    return 0;
}

int pthread_leaf_mutex_destroy(struct block **slot) {
    struct block *b = *slot;
    if (!IS_OBJECT(b) || b->kind != KIND_MUTEX || LOAD(b->mutex.word) || !LOCAL->self || LOCAL->spare_count == SPARE_BLOCKS)
        return LEAF_SLOW(pthread_leaf_mutex_destroy)(slot);
    b->kind = 0;
    *slot = (struct block *)LAST_MARKER;
    LOCAL->spare[LOCAL->spare_count++] = b;
    return 0;
}

static inline bool owns(struct mutex *m) { return (LOAD(m->word) & ~CONTESTED) == (uint32_t)LEAF_THREAD_ID; }

static inline bool try_mutex(struct mutex *m) {
    if (swap(&m->word, 0, LEAF_THREAD_ID)) return true;
    if (!owns(m) || m->type != MUTEX_RECURSIVE || m->depth == INT32_MAX) return false;
    m->depth++;
    return true;
}

int pthread_leaf_mutex_trylock(struct mutex **slot) {
    struct mutex *m = *slot;
    return IS_OBJECT(m) && try_mutex(m) ? 0 : LEAF_SLOW(pthread_leaf_mutex_trylock)(slot);
}

int pthread_leaf_mutex_lock(struct mutex **slot) {
    struct mutex *m = *slot;
    if (IS_OBJECT(m)) {
        if (try_mutex(m)) return 0;
        for (int round = 0; round < SPIN_ROUNDS && !owns(m); round++) {
            back_off(round);
            if (LOAD(m->word) == 0 && try_mutex(m)) return 0;
        }
    }
    return LEAF_SLOW(pthread_leaf_mutex_lock)(slot);
}

int pthread_leaf_mutex_unlock(struct mutex **slot) {
    struct mutex *m = *slot;
    if (IS_OBJECT(m)) {
        if (__builtin_expect(m->depth == 0, 1)) {
            if (swap(&m->word, LEAF_THREAD_ID, 0)) return 0;
        } else if (owns(m)) {
            m->depth--;
            return 0;
        }
    }
    return LEAF_SLOW(pthread_leaf_mutex_unlock)(slot);
}

int pthread_leaf_cond_wake(struct cond **slot) {
    struct cond *c = *slot;
    return IS_OBJECT(c) && !LOAD(c->has_waiters) ? 0 : LEAF_SLOW(pthread_leaf_cond_wake)(slot);
}

int pthread_leaf_read_lock(struct rwlock **slot) {
    struct rwlock *l = *slot;
    for (int round = 0; IS_OBJECT(l) && round < SPIN_ROUNDS; back_off(round++)) {
        uint32_t word = LOAD(l->word);
        if (word < RW_WRITER_WAITS - 1 && swap(&l->word, word, word + 1)) {
            LOCAL->read_locks++;
            return 0;
        }
    }
    return LEAF_SLOW(pthread_leaf_read_lock)(slot);
}

int pthread_leaf_write_lock(struct rwlock **slot) {
    struct rwlock *l = *slot;
    for (int round = 0; IS_OBJECT(l) && round < SPIN_ROUNDS; back_off(round++)) {
        if (LOAD(l->word) == 0 && swap(&l->word, 0, RW_WRITER)) {
            l->writer = LEAF_THREAD_ID;
            return 0;
        }
    }
    return LEAF_SLOW(pthread_leaf_write_lock)(slot);
}

int pthread_leaf_rwlock_unlock(struct rwlock **slot) {
    struct rwlock *l = *slot;
    if (!IS_OBJECT(l)) return LEAF_SLOW(pthread_leaf_rwlock_unlock)(slot);
    if (l->writer == (uint32_t)LEAF_THREAD_ID) {
        l->writer = 0;
        if (swap(&l->word, RW_WRITER, 0)) return 0;
        l->writer = LEAF_THREAD_ID;
    }
    for (uint32_t word; (word = LOAD(l->word)) != 0 && word < RW_WRITER_WAITS && LOCAL->read_locks;) {
        if (swap(&l->word, word, word - 1)) {
            LOCAL->read_locks--;
            return 0;
        }
    }
    return LEAF_SLOW(pthread_leaf_rwlock_unlock)(slot);
}

int pthread_leaf_sem_wait(struct semaphore *s) {
    struct identity *self = LOCAL->self;
    if (s && s->magic == SEMAPHORE_MAGIC && !(self && LOAD(self->cancelled))) {
        for (uint32_t word; (word = LOAD(s->word)) & ~CONTESTED;)
            if (swap(&s->word, word, word - 1)) return 0;
    }
    return LEAF_SLOW(pthread_leaf_sem_wait)(s);
}

int pthread_leaf_sem_post(struct semaphore *s) {
    if (s && s->magic == SEMAPHORE_MAGIC) {
        for (uint32_t word; (word = LOAD(s->word)) < CONTESTED - 1;)
            if (swap(&s->word, word, word + 1)) return 0;
    }
    return LEAF_SLOW(pthread_leaf_sem_post)(s);
}
