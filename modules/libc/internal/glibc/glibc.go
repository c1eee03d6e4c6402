// Package glibc calls the host's C library, which the tests use as an oracle.
// Only tests import it; they cannot use cgo themselves.
package glibc

/*
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int print_word(char *out, size_t n, const char *format, unsigned long x) { return snprintf(out, n, format, x); }
static int print_double(char *out, size_t n, const char *format, double x) { return snprintf(out, n, format, x); }
static int print_extended(char *out, size_t n, const char *format, const void *bits) {
	long double x;
	memcpy(&x, bits, 10);
	return snprintf(out, n, format, x);
}
static int scan(const char *text, const char *format, char *out, size_t stride) {
	return sscanf(text, format, out, out + stride, out + 2 * stride, out + 3 * stride);
}
static long parse_extended(const char *text, void *bits) {
	char *end;
	long double x = strtold(text, &end);
	memcpy(bits, &x, 10);
	return end - text;
}
static size_t format_time(char *out, size_t n, const char *format, time_t t) {
	struct tm tm;
	return strftime(out, n, format, gmtime_r(&t, &tm));
}
*/
import "C"

import (
	"unsafe"

	"github.com/caliban-hle/caliban/modules/libc/internal/number"
)

func chars(b []byte) *C.char   { return (*C.char)(unsafe.Pointer(&b[0])) }
func cString(s string) *C.char { return chars([]byte(s + "\x00")) }

// Sprintf formats one uint64, float64 or number.Extended.
func Sprintf(format string, arg any) string {
	const size = 8 << 10
	out := make([]byte, size)
	var n C.int
	switch x := arg.(type) {
	case uint64:
		n = C.print_word(chars(out), size, cString(format), C.ulong(x))
	case float64:
		n = C.print_double(chars(out), size, cString(format), C.double(x))
	case number.Extended:
		n = C.print_extended(chars(out), size, cString(format), unsafe.Pointer(&x))
	}
	return string(out[:n])
}

// Sscanf scans into the four quarters of out.
func Sscanf(text, format string, out []byte) int {
	return int(C.scan(cString(text), cString(format), chars(out), C.size_t(len(out)/4)))
}

// parse calls a strto function and returns its value, how much it took and whether it left errno alone.
func parse[T any](text string, strto func(start *C.char, end **C.char) (T, error)) (T, int, bool) {
	start := C.CString(text)
	defer C.free(unsafe.Pointer(start))
	var end *C.char
	value, err := strto(start, &end)
	return value, int(uintptr(unsafe.Pointer(end)) - uintptr(unsafe.Pointer(start))), err == nil
}

// Strtol calls strtol.
func Strtol(text string, base int) (value int64, length int, inRange bool) {
	return parse(text, func(start *C.char, end **C.char) (int64, error) {
		n, err := C.strtol(start, end, C.int(base))
		return int64(n), err
	})
}

// Strtoul calls strtoul.
func Strtoul(text string, base int) (value uint64, length int, inRange bool) {
	return parse(text, func(start *C.char, end **C.char) (uint64, error) {
		n, err := C.strtoul(start, end, C.int(base))
		return uint64(n), err
	})
}

// Strtod calls strtod, or strtof if bitSize is 32.
func Strtod(text string, bitSize int) (value float64, length int, inRange bool) {
	return parse(text, func(start *C.char, end **C.char) (float64, error) {
		if bitSize == 32 {
			x, err := C.strtof(start, end)
			return float64(x), err
		}
		x, err := C.strtod(start, end)
		return float64(x), err
	})
}

// Strtold calls strtold.
func Strtold(text string) (value number.Extended, length int) {
	length = int(C.parse_extended(cString(text), unsafe.Pointer(&value)))
	return value, length
}

// Strftime formats a time in UTC.
func Strftime(format string, seconds int64) string {
	out := make([]byte, 512)
	return string(out[:C.format_time(chars(out), C.size_t(len(out)), cString(format), C.time_t(seconds))])
}
