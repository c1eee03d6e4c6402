// Package caller calls native functions as compiled C does. Only tests import it; they cannot use cgo themselves.
package caller

/*
#cgo CFLAGS: -O2
#include <stdlib.h>

typedef unsigned long word;
struct words { word low, high; };
struct result { double real; long integer; };

static struct words call_words(void *code, word *w) {
	return ((struct words (*)(word, word, word, word, word))code)(w[0], w[1], w[2], w[3], w[4]);
}

// Integers and reals travel apart, and a function ignores arguments beyond its own, so one signature serves all.
#define CALL(name, type) \
	static struct result name(void *code, int integer, double *x, word *w) { \
		if (integer) return (struct result){0, ((long (*)(type, type, type, word, word))code)(x[0], x[1], x[2], w[0], w[1])}; \
		return (struct result){((type (*)(type, type, type, word, word))code)(x[0], x[1], x[2], w[0], w[1])}; \
	}
CALL(call_double, double)
CALL(call_float, float)
CALL(call_long_double, long double)

int compare_first_byte(const unsigned char *a, const unsigned char *b) { return *a - *b; }
int compare_wildly(const void *a, const void *b, unsigned *seed) { return rand_r(seed) % 8 - 6; }

static int jump(void *set, void *leave, int value) {
	long buffer[12];
	volatile int passes = 0;
	int result = ((int (*)(long *))set)(buffer);
	if (passes++ == 0 && result == 0) ((void (*)(long *, int))leave)(buffer, value);
	return passes == 2 ? result : -1;
}

// churn keeps up to 4096 blocks of up to 512 bytes, and n times frees one and allocates another.
// In bursts it frees them all and then allocates them all, which no thread's cache can absorb.
__attribute__((noinline)) void churn(void *(*allocate)(size_t), void (*release)(void *), long n, int bursts) {
	enum { LIVE = 4096 };
	char *live[LIVE] = {0};
	unsigned random = 1;
	for (long i = 0; i < n; i++) {
		random = random * 1664525 + 1013904223;
		unsigned slot = bursts ? i % LIVE : random >> 20;
		if (!bursts) release(live[slot]);
		for (int j = 0; bursts && slot == 0 && j < LIVE; j++) release(live[j]), live[j] = 0;
		*(live[slot] = allocate(1 + (random >> 8) % 512)) = 1;
	}
	for (int j = 0; j < LIVE; j++) release(live[j]);
}
void churn_host(long n, int bursts) { churn(malloc, free, n, bursts); }
*/
import "C"

import "unsafe"

// Words calls a function of up to five integers, and returns rax and rdx.
func Words(code unsafe.Pointer, args ...uint64) (low, high uint64) {
	var words [5]uint64
	copy(words[:], args)
	result := C.call_words(code, (*C.word)(&words[0]))
	return uint64(result.low), uint64(result.high)
}

// Maths calls a function whose reals have the type that suffix names: "", "f" or "l".
// It returns a real, or an integer if that is asked for.
func Maths(code unsafe.Pointer, suffix string, integer bool, reals [3]float64, words [2]uint64) (float64, int64) {
	x, w := (*C.double)(&reals[0]), (*C.word)(&words[0])
	var kind C.int
	if integer {
		kind = 1
	}
	var result C.struct_result
	switch suffix {
	case "f":
		result = C.call_float(code, kind, x, w)
	case "l":
		result = C.call_long_double(code, kind, x, w)
	default:
		result = C.call_double(code, kind, x, w)
	}
	return float64(result.real), int64(result.integer)
}

// Comparators for qsort. The second takes a pointer to a seed as its context, and answers at random.
var (
	CompareFirstByte = uint64(uintptr(C.compare_first_byte))
	CompareWildly    = uint64(uintptr(C.compare_wildly))
)

// Jump calls a setjmp and then a longjmp with value. It returns setjmp's second result, or -1.
func Jump(set, leave unsafe.Pointer, value int) int { return int(C.jump(set, leave, C.int(value))) }

// Copy returns a copy of data in memory that never moves and is never freed, and its address.
func Copy(data []byte) ([]byte, uint64) {
	p := C.CBytes(data)
	return unsafe.Slice((*byte)(p), len(data)), uint64(uintptr(p))
}

// Churn is the address of an allocator's workload: func(malloc, free, count, bursts).
var Churn = uint64(uintptr(C.churn))

// ChurnHost runs that workload on the host's allocator.
func ChurnHost(count, bursts int) { C.churn_host(C.long(count), C.int(bursts)) }
