package host

/*
#include <dlfcn.h>

static void ignore(const char *file, int line, const char *function, int error, const char *format, ...) {}

static void quiet_alsa(void) {
	void *alsa = dlopen("libasound.so.2", RTLD_LAZY | RTLD_NOLOAD);
	int (*set_handler)(void *) = alsa ? dlsym(alsa, "snd_lib_error_set_handler") : 0;
	if (set_handler) set_handler(ignore);
}
*/
import "C"

// quietALSA keeps ALSA, if SDL has loaded it, from printing a page of errors about a device that is not there.
func quietALSA() { C.quiet_alsa() }
