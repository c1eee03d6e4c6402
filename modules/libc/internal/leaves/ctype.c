// Character classes of the C locale, for narrow and wide characters alike.
#include "leaves.h"

static int within(int c, int low, int high) { return c >= low && c <= high; }

static int guest_isupper(int c) { return within(c, 'A', 'Z'); }
static int guest_islower(int c) { return within(c, 'a', 'z'); }
static int guest_isdigit(int c) { return within(c, '0', '9'); }
static int guest_isprint(int c) { return within(c, ' ', '~'); }
static int guest_isgraph(int c) { return within(c, '!', '~'); }
static int guest_iscntrl(int c) { return within(c, 0, 0x1f) || c == 0x7f; }
static int guest_isblank(int c) { return c == ' ' || c == '\t'; }
static int guest_isspace(int c) { return c == ' ' || within(c, '\t', '\r'); }
static int guest_isalpha(int c) { return guest_isupper(c) || guest_islower(c); }
static int guest_isalnum(int c) { return guest_isalpha(c) || guest_isdigit(c); }
static int guest_ispunct(int c) { return guest_isgraph(c) && !guest_isalnum(c); }
static int guest_isxdigit(int c) { return guest_isdigit(c) || within(c, 'a', 'f') || within(c, 'A', 'F'); }
static int guest_tolower(int c) { return guest_isupper(c) ? c + 'a' - 'A' : c; }
static int guest_toupper(int c) { return guest_islower(c) ? c + 'A' - 'a' : c; }

#define BOTH(verb, class) {#verb #class, (void *)guest_##verb##class}, {#verb "w" #class, (void *)guest_##verb##class}

const struct leaf leaves_ctype[] = {
	BOTH(is, upper), BOTH(is, lower), BOTH(is, digit), BOTH(is, print), BOTH(is, graph), BOTH(is, cntrl),
	BOTH(is, blank), BOTH(is, space), BOTH(is, alpha), BOTH(is, alnum), BOTH(is, punct), BOTH(is, xdigit),
	BOTH(to, lower), BOTH(to, upper),
	{0},
};
