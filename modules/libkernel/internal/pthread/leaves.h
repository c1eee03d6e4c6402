// What the leaves share with Go. Each struct here mirrors the Go type of the same name.
#include <stdint.h>

enum {
    MAX_KEYS = 256,
    // A slot holds an object's address, or one of the small numbers that mean "not yet made" and "destroyed".
    LAST_MARKER = 2,
    SEMAPHORE_MAGIC = 0x73656d32,
    ONCE_DONE = 1,
    MUTEX_ERROR_CHECK = 1,
    MUTEX_RECURSIVE = 2,
    SPARE_BLOCKS = 64,
    KIND_MUTEX = 0x4a11b000,
    KIND_MUTEX_ATTR,
};

// In the word of a mutex, rwlock or semaphore: threads may be parked on it, so a release must go through Go.
#define CONTESTED 0x80000000u
#define RW_WRITER 0x40000000u
#define RW_WRITER_WAITS 0x20000000u

struct mutex { uint32_t word, depth; int32_t type; };
struct mutex_attr { int32_t type; };
struct block { union { struct mutex mutex; struct mutex_attr mutex_attr; char body[60]; }; uint32_t kind; };
struct cond { uint32_t has_waiters; };
struct rwlock { uint32_t word, writer; };
struct semaphore { uint32_t magic, word; };
struct identity { int64_t id; uint32_t cancelled; };

struct thread_local_state {
    struct identity *self;
    uint64_t read_locks, spare_count;
    struct block *spare[SPARE_BLOCKS];
    struct specific { uint64_t value, generation; } keys[MAX_KEYS];
};

// What the leaves need of the run. The constructor fills it in.
extern struct pthread_settings {
    uint64_t local_offset;
    uint64_t generations[MAX_KEYS]; // odd while the key exists
} pthread_settings;

void *pthread_leaf_self(void);
uint64_t pthread_leaf_getspecific(uint32_t key);
int pthread_leaf_setspecific(uint32_t key, uint64_t value);
int pthread_leaf_once(uint32_t *state, void *routine);
int pthread_leaf_mutex_init(struct block **slot, struct block **attr);
int pthread_leaf_mutex_destroy(struct block **slot);
int pthread_leaf_mutex_lock(struct mutex **slot);
int pthread_leaf_mutex_trylock(struct mutex **slot);
int pthread_leaf_mutex_unlock(struct mutex **slot);
int pthread_leaf_cond_wake(struct cond **slot);
int pthread_leaf_read_lock(struct rwlock **slot);
int pthread_leaf_write_lock(struct rwlock **slot);
int pthread_leaf_rwlock_unlock(struct rwlock **slot);
int pthread_leaf_sem_wait(struct semaphore *s);
int pthread_leaf_sem_post(struct semaphore *s);
