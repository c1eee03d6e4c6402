package libc

import (
	"math"
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework"
)

// These are from C11's Annex K. The formatting and time functions of that annex are with their plain twins.
var checkedExports = []export{
	framework.Func1("set_constraint_handler_s", (*libc).setConstraintHandler, full),
	framework.Func4("memcpy_s", (*libc).copyBytes, full),
	framework.Func4("memmove_s", (*libc).copyBytes, full),
	framework.Func4("memset_s", (*libc).setBytes, full),
	framework.Func3("strcpy_s", copyString[byte], full),
	framework.Func3("wcscpy_s", copyString[uint16], full),
	framework.Func4("strncpy_s", copyPrefix[byte], full),
	framework.Func4("wcsncpy_s", copyPrefix[uint16], full),
	framework.Func3("strcat_s", appendString[byte], full),
	framework.Func3("wcscat_s", appendString[uint16], full),
	framework.Func4("strncat_s", appendPrefix[byte], full),
	framework.Func4("wcsncat_s", appendPrefix[uint16], full),
	framework.Func3("fopen_s", (*libc).fopenChecked, full),
}

// validBuffer also refuses a size above RSIZE_MAX, which is likely a negative number.
func validBuffer(a addr, size uint64) bool { return a != 0 && size > 0 && size <= math.MaxInt64 }

func (c *libc) setConstraintHandler(_ *thread, handler addr) addr {
	return addr(atomic.SwapUint64((*uint64)(&c.globals.constraintHandler), uint64(handler)))
}

// violate reports a broken constraint and returns errno. The default handler prints the message and goes on.
func (c *libc) violate(t *thread, errno framework.Errno, message string) framework.Errno {
	if handler := addr(atomic.LoadUint64((*uint64)(&c.globals.constraintHandler))); handler != 0 {
		t.Call(handler, uint64(c.constant(t, message)), 0, uint64(errno))
	} else {
		c.write(t, c.standard(stderr), []byte(message+"\n"))
	}
	return errno
}

func (c *libc) badArgument(t *thread) framework.Errno {
	return c.violate(t, framework.EINVAL, "a bounds-checked function got a bad argument")
}

func (c *libc) tooSmall(t *thread) framework.Errno {
	return c.violate(t, framework.ERANGE, "a bounds-checked function got too small a buffer")
}

func (c *libc) copyBytes(t *thread, to addr, size uint64, from addr, count uint64) framework.Errno {
	switch {
	case !validBuffer(to, max(size, 1)):
		return c.badArgument(t)
	case from == 0:
		clear(t.Writable(to, size))
		return c.badArgument(t)
	case count > size:
		clear(t.Writable(to, size))
		return c.tooSmall(t)
	}
	copy(t.Writable(to, count), t.Readable(from, count))
	return 0
}

func (c *libc) setBytes(t *thread, to addr, size uint64, value byte, count uint64) framework.Errno {
	if !validBuffer(to, max(size, 1)) {
		return c.badArgument(t)
	}
	buffer := t.Writable(to, min(count, size))
	for i := range buffer {
		buffer[i] = value
	}
	if count > size {
		return c.tooSmall(t)
	}
	return 0
}

// place puts at most limit characters after the first kept of a buffer, or else empties the buffer.
func place[T character](c *libc, t *thread, to addr, size, kept uint64, from addr, limit uint64) framework.Errno {
	if !validBuffer(to, size) {
		return c.badArgument(t)
	}
	refuse := c.badArgument
	if from != 0 && kept < size {
		if s := characters[T](t, from, min(limit, size-kept)); uint64(len(s)) < size-kept {
			storeString(t, to.Add(kept*sizeOf[T]()), s)
			return 0
		}
		refuse = c.tooSmall
	}
	storeString[T](t, to, nil)
	return refuse(t)
}

func copyString[T character](c *libc, t *thread, to addr, size uint64, from addr) framework.Errno {
	return copyPrefix[T](c, t, to, size, from, unlimited)
}

func copyPrefix[T character](c *libc, t *thread, to addr, size uint64, from addr, limit uint64) framework.Errno {
	return place[T](c, t, to, size, 0, from, limit)
}

func appendString[T character](c *libc, t *thread, to addr, size uint64, from addr) framework.Errno {
	return appendPrefix[T](c, t, to, size, from, unlimited)
}

func appendPrefix[T character](c *libc, t *thread, to addr, size uint64, from addr, limit uint64) framework.Errno {
	if !validBuffer(to, size) {
		return c.badArgument(t)
	}
	return place[T](c, t, to, size, uint64(len(characters[T](t, to, size))), from, limit)
}

func (c *libc) fopenChecked(t *thread, out framework.Ptr[filePointer], path, mode cString) framework.Errno {
	if out == 0 {
		return c.badArgument(t)
	}
	if out.Set(t, 0); path == 0 || mode == 0 {
		return c.badArgument(t)
	}
	p := c.fopen(t, path, mode)
	if p == 0 {
		return t.Errno().Get(t)
	}
	out.Set(t, p)
	return 0
}
