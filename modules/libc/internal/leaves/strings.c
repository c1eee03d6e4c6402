#include <immintrin.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#include "leaves.h"

// The console returns the difference of the first unequal bytes. glibc keeps only its sign for some lengths.
__attribute__((target("avx2"))) static int guest_memcmp(const uint8_t *a, const uint8_t *b, size_t n) {
	size_t i = 0;
	for (; n - i >= 32; i += 32) {
		__m256i x = _mm256_loadu_si256((const void *)(a + i)), y = _mm256_loadu_si256((const void *)(b + i));
		uint32_t unequal = ~_mm256_movemask_epi8(_mm256_cmpeq_epi8(x, y));
		if (unequal) {
			i += __builtin_ctz(unequal);
			return a[i] - b[i];
		}
	}
	for (; n - i >= 8; i += 8) {
		uint64_t x, y;
		memcpy(&x, a + i, 8);
		memcpy(&y, b + i, 8);
		if (x != y) {
			i += __builtin_ctzl(x ^ y) / 8;
			break;
		}
	}
	for (; i < n; i++)
		if (a[i] != b[i]) return a[i] - b[i];
	return 0;
}

static int fold(uint8_t c) { return c >= 'A' && c <= 'Z' ? c + 'a' - 'A' : c; }

static int guest_strncasecmp(const char *a, const char *b, size_t n) {
	for (; n > 0; n--, a++, b++)
		if (fold(*a) != fold(*b) || !*a) return fold(*a) - fold(*b);
	return 0;
}

static int guest_strcasecmp(const char *a, const char *b) { return guest_strncasecmp(a, b, SIZE_MAX); }

static size_t guest_strlcpy(char *to, const char *from, size_t size) {
	size_t length = strlen(from);
	if (size > 0) {
		size_t n = length < size ? length : size - 1;
		memmove(to, from, n);
		to[n] = 0;
	}
	return length;
}

static size_t guest_strlcat(char *to, const char *from, size_t size) {
	size_t used = strnlen(to, size);
	return used + guest_strlcpy(to + used, from, size - used);
}

static size_t guest_strnlen_s(const char *s, size_t limit) { return s ? strnlen(s, limit) : 0; }

static char *guest_strnstr(const char *s, const char *part, size_t limit) {
	return memmem(s, strnlen(s, limit), part, strlen(part));
}

const struct leaf leaves_strings[] = {
	ALIAS(memcpy, memmove), HOST(memmove), HOST(memset), HOST(memchr), HOST(memrchr), OURS(memcmp),
	HOST(bcopy), HOST(bzero), ALIAS(bcmp, guest_memcmp),
	HOST(strlen), HOST(strnlen), OURS(strnlen_s),
	HOST(strcpy), HOST(stpcpy), HOST(strncpy), OURS(strlcpy), HOST(strcat), HOST(strncat), OURS(strlcat),
	HOST(strcmp), HOST(strncmp), OURS(strcasecmp), OURS(strncasecmp),
	HOST(strchr), HOST(strrchr), ALIAS(index, strchr), ALIAS(rindex, strrchr), HOST(strstr), OURS(strnstr),
	HOST(strspn), HOST(strcspn), HOST(strpbrk), HOST(strtok_r), HOST(strsep),
	// The C locale collates by code.
	ALIAS(strcoll, strcmp), ALIAS(strxfrm, guest_strlcpy),
	{0},
};
