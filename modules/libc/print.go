package libc

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libc/internal/printf"
	"github.com/caliban-hle/caliban/modules/libc/internal/wide"
)

var printExports = slices.Concat(
	variadic1("printf", printer[cString]{}.standard),
	variadic1("printf_s", printer[cString]{checked: true}.standard),
	variadic1("wprintf", printer[wideString]{}.standard),
	variadic2("fprintf", printer[cString]{}.stream),
	variadic2("fprintf_s", printer[cString]{checked: true}.stream),
	variadic2("fwprintf", printer[wideString]{}.stream),
	variadic2("sprintf", printer[cString]{}.unbounded),
	variadic2("asprintf", printer[cString]{}.allocated),
	variadic3("snprintf", printer[cString]{}.truncated),
	variadic3("snprintf_s", printer[cString]{checked: true}.truncated),
	variadic3("snwprintf_s", printer[wideString]{checked: true}.truncated),
	variadic3("sprintf_s", printer[cString]{checked: true}.whole),
	variadic3("swprintf", printer[wideString]{}.whole),
	variadic3("swprintf_s", printer[wideString]{checked: true}.whole),
)

// A printer is the narrow or wide printf family, with or without the checks of C11's Annex K.
// Its methods are the handlers, by where the text goes.
type printer[S text] struct{ checked bool }

func (p printer[S]) print(c *libc, t *thread, out io.Writer, format S, list varArgs) int32 {
	if p.checked && format == 0 {
		return status(t, framework.EINVAL)
	}
	engine := &c.local.Of(t).printer
	engine.Options = printf.Options{Wide: isWide[S](), Checked: p.checked}
	switch n, err := engine.Print(out, format.Bytes(t), c.arguments(t, list)); {
	case err == nil:
		return int32(n)
	case errors.Is(err, printf.ErrOverflow):
		return status(t, framework.EOVERFLOW)
	case errors.Is(err, printf.ErrEncoding):
		return status(t, framework.EILSEQ)
	case errors.Is(err, printf.ErrForbidden):
		return status(t, framework.EINVAL)
	default:
		return status(t, errnoOf(err))
	}
}

func (p printer[S]) standard(c *libc, t *thread, format S, list varArgs) int32 {
	return p.stream(c, t, c.standard(stdout), format, list)
}

func (p printer[S]) stream(c *libc, t *thread, to filePointer, format S, list varArgs) int32 {
	f := c.lock(t, to)
	defer f.unlock(t)
	return p.print(c, t, f, format, list)
}

func (p printer[S]) allocated(c *libc, t *thread, out framework.Ptr[cString], format S, list varArgs) int32 {
	var result bytes.Buffer
	var s cString
	n := p.print(c, t, &result, format, list)
	if n >= 0 {
		s = c.duplicate(t, result.Bytes())
	}
	if out.Set(t, s); s == 0 {
		return -1
	}
	return n
}

func (p printer[S]) unbounded(c *libc, t *thread, to addr, format S, list varArgs) int32 {
	return p.truncated(c, t, to, unlimited, format, list)
}

// truncated writes what fits, and returns the full length.
func (p printer[S]) truncated(c *libc, t *thread, to addr, size uint64, format S, list varArgs) int32 {
	if p.checked && !validBuffer(to, size) {
		return status(t, framework.EINVAL)
	}
	out := &c.local.Of(t).output
	*out = bufferWriter{t: t, next: to, room: max(size, 1) - 1, wide: isWide[S]()}
	n := p.print(c, t, out, format, list)
	if n < 0 && p.checked {
		out.next = to
	}
	if size > 0 {
		out.terminate()
	}
	return n
}

// whole fails unless all of the text fits.
func (p printer[S]) whole(c *libc, t *thread, to addr, size uint64, format S, list varArgs) int32 {
	n := p.truncated(c, t, to, size, format, list)
	if n < 0 || uint64(n) < size {
		return n
	}
	if p.checked {
		(&bufferWriter{t: t, next: to, wide: isWide[S]()}).terminate()
	}
	return status(t, framework.EOVERFLOW)
}

// bufferWriter fills a guest's buffer and drops the rest. It checks only the memory that it writes.
type bufferWriter struct {
	t    *thread
	next addr
	room uint64 // in characters
	wide bool
}

func (w *bufferWriter) Write(text []byte) (int, error) {
	if w.wide {
		s, _ := wide.DecodeAll(text) // the printer has checked it
		fill(w, s)
	} else {
		fill(w, text)
	}
	return len(text), nil
}

func fill[T character](w *bufferWriter, s []T) {
	n := min(uint64(len(s)), w.room)
	copy(writable[T](w.t, w.next, n), s)
	w.next, w.room = w.next.Add(n*sizeOf[T]()), w.room-n
}

func (w *bufferWriter) terminate() {
	if w.wide {
		storeString[uint16](w.t, w.next, nil)
	} else {
		storeString[byte](w.t, w.next, nil)
	}
}
