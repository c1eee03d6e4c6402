#include <fenv.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "leaves.h"

// The values of FreeBSD's math.h, which differ from glibc's.
enum { CLASS_INFINITE = 1, CLASS_NAN = 2, CLASS_NORMAL = 4, CLASS_SUBNORMAL = 8, CLASS_ZERO = 16 };

#define CLASSIFIERS(type, suffix) \
	static int classify##suffix(type x) { \
		return __builtin_fpclassify(CLASS_NAN, CLASS_INFINITE, CLASS_NORMAL, CLASS_SUBNORMAL, CLASS_ZERO, x); \
	} \
	static int is_finite##suffix(type x) { return isfinite(x) != 0; } \
	static int is_infinite##suffix(type x) { return isinf(x) != 0; } \
	static int is_nan##suffix(type x) { return isnan(x) != 0; } \
	static int is_normal##suffix(type x) { return isnormal(x) != 0; } \
	static int is_negative##suffix(type x) { return signbit(x) != 0; } \
	static int guest_ilogb##suffix(type x) { return x == 0 ? -INT_MAX : isnan(x) ? INT_MAX : ilogb##suffix(x); } \
	static type guest_nan##suffix(const char *ignored) { return NAN; }

CLASSIFIERS(double, )
CLASSIFIERS(float, f)
CLASSIFIERS(long double, l)

// libgcc's, for the compiler's 128-bit division.
extern __int128 __divti3(__int128, __int128), __modti3(__int128, __int128);
extern unsigned __int128 __udivti3(unsigned __int128, unsigned __int128), __umodti3(unsigned __int128, unsigned __int128);

// Each of these gives the double, float and long double forms.
#define ALIASES(name, code) {#name, (void *)code}, {#name "f", (void *)code##f}, {#name "l", (void *)code##l}
#define HOSTS(name) ALIASES(name, name)

const struct leaf leaves_maths[] = {
	HOSTS(sin), HOSTS(cos), HOSTS(tan), HOSTS(asin), HOSTS(acos), HOSTS(atan), HOSTS(atan2), HOST(sincos), HOST(sincosf),
	HOSTS(sinh), HOSTS(cosh), HOSTS(tanh), HOSTS(asinh), HOSTS(acosh), HOSTS(atanh),
	HOSTS(exp), HOSTS(exp2), HOSTS(expm1), HOSTS(log), HOSTS(log2), HOSTS(log10), HOSTS(log1p), HOSTS(logb),
	HOSTS(pow), HOSTS(sqrt), HOSTS(cbrt), HOSTS(hypot), HOSTS(erf), HOSTS(erfc), HOSTS(lgamma), HOSTS(tgamma),
	HOSTS(ceil), HOSTS(floor), HOSTS(trunc), HOSTS(round), HOSTS(rint), HOSTS(nearbyint),
	HOSTS(lround), HOSTS(llround), HOSTS(lrint), HOSTS(llrint),
	HOSTS(fmod), HOSTS(remainder), HOSTS(remquo), HOSTS(modf), HOSTS(frexp), HOSTS(ldexp), HOSTS(scalbn), HOSTS(scalbln),
	HOSTS(fabs), HOSTS(copysign), HOSTS(nextafter), HOSTS(fdim), HOSTS(fmax), HOSTS(fmin), HOSTS(fma),
	ALIASES(ilogb, guest_ilogb), ALIASES(nan, guest_nan),

	ALIAS(__fpclassifyd, classify), ALIAS(__fpclassifyf, classifyf), ALIAS(__fpclassifyl, classifyl),
	ALIASES(__isfinite, is_finite), ALIASES(__isinf, is_infinite), ALIASES(__isnan, is_nan),
	ALIASES(__isnormal, is_normal), ALIASES(__signbit, is_negative),
	ALIAS(isinf, is_infinite), ALIAS(isnan, is_nan), ALIAS(isnanf, is_nanf), ALIAS(finite, is_finite), ALIAS(finitef, is_finitef),

	// The flags, modes and fenv_t are the processor's own on both systems.
	HOST(fegetround), HOST(fesetround), HOST(feclearexcept), HOST(feraiseexcept), HOST(fetestexcept),
	HOST(fegetenv), HOST(fesetenv), HOST(feholdexcept), HOST(feupdateenv),

	HOST(abs), HOST(labs), HOST(llabs), ALIAS(imaxabs, labs), HOST(div), HOST(ldiv), HOST(lldiv), ALIAS(imaxdiv, ldiv),
	HOST(__divti3), HOST(__modti3), HOST(__udivti3), HOST(__umodti3),
	{0},
};
