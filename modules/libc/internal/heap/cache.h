// A thread's cache of free small blocks, and the paths of malloc and free that
// need nothing else. Go refills and drains it, on the same thread.
#pragma once
#include <stddef.h>
#include <stdint.h>

enum {
	HEAP_ADDRESS_BITS = 40,
	HEAP_SPAN_SHIFT = 18,     // blocks of one class are cut from a span of 256 KiB
	HEAP_MAX_SMALL = 1 << 16, // the largest class
	HEAP_CLASSES = 41,        // class 0 stands for "not small": its bin is always empty, and full
	HEAP_SLOTS = 61,
};

struct heap_bin {
	uint32_t count, capacity;
	uint32_t size, last; // of a block; offset of a span's last block
	uint64_t inverse;    // 2^64 / size, rounded up: tests divisibility with one product
	uint64_t slots[HEAP_SLOTS];
};

struct heap_cache {
	const uint8_t *span_class; // by span number
	uint64_t key;              // a free block holds its address xor this in its second word
	struct heap_bin bins[HEAP_CLASSES];
};

// heap_class steps by 32 bytes up to 256, and then by quarters of a power of two.
static inline size_t heap_class(size_t size) {
	size_t s = size - 1;
	if (__builtin_expect(s < 256, 1)) return 1 + (s >> 5);
	if (s >= HEAP_MAX_SMALL) return size == 0;
	int top = 63 - __builtin_clzl(s);
	return 4 * top - 27 + (s >> (top - 2));
}

// heap_take returns a cached block, or null.
static inline void *heap_take(struct heap_cache *cache, size_t size) {
	struct heap_bin *bin = &cache->bins[heap_class(size)];
	if (__builtin_expect(bin->count == 0, 0)) return NULL;
	uint64_t *block = (uint64_t *)bin->slots[--bin->count];
	block[1] = 0;
	return block;
}

// heap_bin_of returns the bin for a small block that is in use, or null.
static inline struct heap_bin *heap_bin_of(struct heap_cache *cache, void *block) {
	uint64_t addr = (uint64_t)block;
	if (__builtin_expect(addr >> HEAP_ADDRESS_BITS, 0)) return NULL;
	struct heap_bin *bin = &cache->bins[cache->span_class[addr >> HEAP_SPAN_SHIFT]];
	uint64_t offset = addr & ((1 << HEAP_SPAN_SHIFT) - 1);
	if (__builtin_expect(offset * bin->inverse >= bin->inverse || offset > bin->last, 0)) return NULL;
	return __builtin_expect(((uint64_t *)block)[1] == (addr ^ cache->key), 0) ? NULL : bin;
}

// heap_give caches a block. It returns 0 if there is no room or the pointer is doubtful.
static inline int heap_give(struct heap_cache *cache, void *block) {
	struct heap_bin *bin = heap_bin_of(cache, block);
	if (__builtin_expect(!bin, 0)) return 0;
	uint32_t count = bin->count;
	if (__builtin_expect(count == bin->capacity, 0)) return 0;
	((uint64_t *)block)[1] = (uint64_t)block ^ cache->key;
	bin->slots[count] = (uint64_t)block;
	bin->count = count + 1;
	return 1;
}
