// The console's wchar_t has 16 bits, so none of the host's functions will do.
#include <stdint.h>
#include <string.h>

#include "leaves.h"

typedef uint16_t wide;

static size_t guest_wcsnlen_s(const wide *s, size_t limit) {
	size_t n = 0;
	while (s && n < limit && s[n]) n++;
	return n;
}

static size_t guest_wcslen(const wide *s) {
	const wide *end = s;
	while (*end) end++;
	return end - s;
}

static wide *guest_wmemmove(wide *to, const wide *from, size_t n) { return memmove(to, from, n * sizeof(wide)); }

static wide *guest_wmemset(wide *to, wide c, size_t n) {
	for (size_t i = 0; i < n; i++) to[i] = c;
	return to;
}

static const wide *guest_wmemchr(const wide *s, wide c, size_t n) {
	for (; n > 0; n--, s++)
		if (*s == c) return s;
	return NULL;
}

static int guest_wmemcmp(const wide *a, const wide *b, size_t n) {
	for (; n > 0; n--, a++, b++)
		if (*a != *b) return *a < *b ? -1 : 1;
	return 0;
}

static int guest_wcsncmp(const wide *a, const wide *b, size_t n) {
	for (; n > 0 && *a && *a == *b; n--) a++, b++;
	return guest_wmemcmp(a, b, n > 0);
}

static int guest_wcscmp(const wide *a, const wide *b) { return guest_wcsncmp(a, b, SIZE_MAX); }

static wide *guest_wcscpy(wide *to, const wide *from) { return guest_wmemmove(to, from, guest_wcslen(from) + 1); }

static wide *guest_wcsncpy(wide *to, const wide *from, size_t size) {
	size_t n = guest_wcsnlen_s(from, size);
	guest_wmemset(to + n, 0, size - n);
	return guest_wmemmove(to, from, n);
}

static wide *guest_wcsncat(wide *to, const wide *from, size_t limit) {
	size_t n = guest_wcsnlen_s(from, limit);
	guest_wmemmove(to + guest_wcslen(to), from, n)[n] = 0;
	return to;
}

static wide *guest_wcscat(wide *to, const wide *from) { return guest_wcsncat(to, from, SIZE_MAX); }

static size_t guest_wcsxfrm(wide *to, const wide *from, size_t size) {
	size_t n = guest_wcslen(from);
	if (n < size) guest_wcscpy(to, from);
	return n;
}

static const wide *guest_wcschr(const wide *s, wide c) {
	for (; *s != c; s++)
		if (!*s) return NULL;
	return s;
}

static const wide *guest_wcsrchr(const wide *s, wide c) {
	const wide *found = NULL;
	do {
		if (*s == c) found = s;
	} while (*s++);
	return found;
}

static const wide *guest_wcsstr(const wide *s, const wide *part) {
	size_t n = guest_wcslen(part);
	for (; guest_wcsncmp(s, part, n) != 0; s++)
		if (!*s) return NULL;
	return s;
}

static size_t run(const wide *s, const wide *set, int member) {
	size_t n = 0;
	while (s[n] && (guest_wcschr(set, s[n]) != NULL) == member) n++;
	return n;
}

static size_t guest_wcsspn(const wide *s, const wide *set) { return run(s, set, 1); }
static size_t guest_wcscspn(const wide *s, const wide *set) { return run(s, set, 0); }

static const wide *guest_wcspbrk(const wide *s, const wide *set) {
	s += guest_wcscspn(s, set);
	return *s ? s : NULL;
}

static wide *guest_wcstok(wide *s, const wide *separators, wide **rest) {
	if (!s && !(s = *rest)) return NULL;
	s += guest_wcsspn(s, separators);
	*rest = s + guest_wcscspn(s, separators);
	if (**rest) *(*rest)++ = 0;
	return *s ? s : NULL;
}

const struct leaf leaves_wide[] = {
	OURS(wmemmove), ALIAS(wmemcpy, guest_wmemmove), OURS(wmemset), OURS(wmemchr), OURS(wmemcmp),
	OURS(wcslen), OURS(wcsnlen_s), OURS(wcscpy), OURS(wcsncpy), OURS(wcscat), OURS(wcsncat),
	OURS(wcscmp), OURS(wcsncmp), ALIAS(wcscoll, guest_wcscmp), OURS(wcsxfrm),
	OURS(wcschr), OURS(wcsrchr), OURS(wcsstr), OURS(wcsspn), OURS(wcscspn), OURS(wcspbrk), OURS(wcstok),
	{0},
};
