#pragma once
#include <stddef.h>

// A table of leaves ends with a null name.
struct leaf {
	const char *name;
	void *code;
};

// HOST exports the host's function as it is; OURS exports guest_<name>.
#define HOST(name) {#name, (void *)name}
#define OURS(name) {#name, (void *)guest_##name}
#define ALIAS(name, code) {#name, (void *)code}

extern const struct leaf leaves_strings[], leaves_wide[], leaves_ctype[], leaves_maths[], leaves_sort[], leaves_jump[];
