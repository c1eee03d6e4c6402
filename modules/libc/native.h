#pragma once
#include <stddef.h>
#include <stdint.h>

// Where in a thread's record the pointer to its heap cache is.
extern uint64_t libc_cache_offset;

void *libc_malloc(size_t size);
void *libc_calloc(size_t count, size_t size);
void *libc_realloc(void *block, size_t size);
void libc_free(void *block);

// cgo cannot name a function that returns a long double.
extern void *const libc_long_double;
