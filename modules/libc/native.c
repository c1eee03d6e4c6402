// The allocator's fast paths. Whatever a thread's cache cannot do goes to malloc.go.
#include "native.h"

#include <string.h>

#include "internal/heap/cache.h"
#include "leaf.h"

uint64_t libc_cache_offset;

// The cache is null until the thread's first call has been through Go.
static inline struct heap_cache *own_cache(void) { return LEAF_THREAD(struct heap_cache *, libc_cache_offset); }

static inline void *take(size_t size) {
	struct heap_cache *cache = own_cache();
	return __builtin_expect(cache != NULL, 1) ? heap_take(cache, size) : NULL;
}

__attribute__((aligned(64))) void *libc_malloc(size_t size) {
	void *block = take(size);
	return __builtin_expect(block != NULL, 1) ? block : LEAF_SLOW(libc_malloc)(size);
}

__attribute__((aligned(64))) void libc_free(void *block) {
	struct heap_cache *cache = own_cache();
	if (__builtin_expect(cache && heap_give(cache, block), 1) || !block) return;
	return LEAF_SLOW(libc_free)(block);
}

void *libc_calloc(size_t count, size_t size) {
	size_t total;
	void *block = __builtin_mul_overflow(count, size, &total) ? NULL : take(total);
	return block ? memset(block, 0, total) : LEAF_SLOW(libc_calloc)(count, size);
}

void *libc_realloc(void *block, size_t size) {
	struct heap_cache *cache = own_cache();
	struct heap_bin *bin = cache && block ? heap_bin_of(cache, block) : NULL;
	if (bin && size <= bin->size && (size > bin->size / 2 || bin == &cache->bins[1])) return block;
	void *moved = !block || (bin && bin->count < bin->capacity) ? take(size) : NULL;
	if (!moved) return LEAF_SLOW(libc_realloc)(block, size);
	if (block) {
		memcpy(moved, block, size < bin->size ? size : bin->size);
		heap_give(cache, block);
	}
	return moved;
}

static long double long_double(uint64_t significand, uint64_t sign_exponent) {
	union {
		uint64_t words[2];
		long double value;
	} x = {{significand, sign_exponent}};
	return x.value;
}

void *const libc_long_double = long_double;
