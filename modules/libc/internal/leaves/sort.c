// qsort and bsearch call the title's comparator directly, with no trip through Go.
// glibc's qsort allocates, so it is no leaf. Whatever a comparator answers, this one stays inside the array.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "leaves.h"

// The console sorts this many elements by insertion, so equal ones keep their order. Titles come to rely on it.
enum { INSERTION_LIMIT = 32 };

struct sort {
	size_t size;
	int (*compare)(const void *, const void *, void *);
	void *context;
};

static int before(const struct sort *s, const char *a, const char *b) { return s->compare(a, b, s->context) < 0; }

static void swap(const struct sort *s, char *a, char *b) {
	size_t i = 0;
	for (uint32_t x, y; i + 4 <= s->size; i += 4) {
		memcpy(&x, a + i, 4), memcpy(&y, b + i, 4);
		memcpy(a + i, &y, 4), memcpy(b + i, &x, 4);
	}
	for (char x; i < s->size; i++) x = a[i], a[i] = b[i], b[i] = x;
}

static void insertion_sort(const struct sort *s, char *first, size_t n) {
	for (size_t i = 1; i < n; i++)
		for (char *p = first + i * s->size; p > first && before(s, p, p - s->size); p -= s->size) swap(s, p, p - s->size);
}

static void sift_down(const struct sort *s, char *first, size_t root, size_t n) {
	for (size_t child; (child = 2 * root + 1) < n; root = child) {
		if (child + 1 < n && before(s, first + child * s->size, first + (child + 1) * s->size)) child++;
		if (!before(s, first + root * s->size, first + child * s->size)) return;
		swap(s, first + root * s->size, first + child * s->size);
	}
}

static void heap_sort(const struct sort *s, char *first, size_t n) {
	for (size_t root = n / 2; root-- > 0;) sift_down(s, first, root, n);
	while (n-- > 1) {
		swap(s, first, first + n * s->size);
		sift_down(s, first, 0, n);
	}
}

static char *median(const struct sort *s, char *middle, size_t step) {
	char *a = middle - step, *c = middle + step;
	if (before(s, a, middle)) return before(s, middle, c) ? middle : before(s, a, c) ? c : a;
	return before(s, c, middle) ? middle : before(s, c, a) ? c : a;
}

// partition splits around a median and returns the pivot's final index.
static size_t partition(const struct sort *s, char *first, size_t n) {
	swap(s, first, median(s, first + n / 2 * s->size, n / 4 * s->size));
	char *low = first + s->size, *high = first + (n - 1) * s->size;
	for (;; low += s->size, high -= s->size) {
		while (low <= high && before(s, low, first)) low += s->size;
		while (low <= high && before(s, first, high)) high -= s->size;
		if (low >= high) break;
		swap(s, low, high);
	}
	swap(s, first, high);
	return (high - first) / s->size;
}

static void introsort(const struct sort *s, char *first, size_t n, int depth) {
	for (; n > INSERTION_LIMIT && depth > 0; depth--) {
		size_t pivot = partition(s, first, n);
		introsort(s, first + (pivot + 1) * s->size, n - pivot - 1, depth - 1);
		n = pivot;
	}
	(n > INSERTION_LIMIT ? heap_sort : insertion_sort)(s, first, n);
}

// A comparator of two arguments ignores the third.
static int guest_qsort_s(void *first, size_t n, size_t size, int (*compare)(const void *, const void *, void *), void *context) {
	enum { EINVAL = 22 };
	if (n > 0 && (!first || !compare)) return EINVAL;
	if (n > 1 && size > 0) introsort(&(struct sort){size, compare, context}, first, n, 2 * (64 - __builtin_clzl(n)));
	return 0;
}

const struct leaf leaves_sort[] = {ALIAS(qsort, guest_qsort_s), OURS(qsort_s), HOST(bsearch), {0}};
