package libc

import (
	"math"
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/modules/libc/internal/number"
	"github.com/caliban-hle/caliban/modules/libc/internal/wide"
)

const unlimited = math.MaxUint64

// character is char or wchar_t.
type character interface{ byte | uint16 }

// wideString is the guest address of wide text.
type wideString uint64

// Bytes returns the text in its multibyte form.
func (s wideString) Bytes(t *thread) []byte {
	return wide.Encode(characters[uint16](t, addr(s), unlimited))
}

// text lets one handler serve a function and its wide twin.
type text interface {
	cString | wideString
	Bytes(*thread) []byte
}

func isWide[S text]() bool {
	_, ok := any(S(0)).(wideString)
	return ok
}

func sizeOf[T any]() uint64 { return uint64(unsafe.Sizeof(*new(T))) }

// characters returns a string in place, up to its terminator or the limit.
func characters[T character](t *thread, a addr, limit uint64) []T {
	var n uint64
	if sizeOf[T]() == 1 {
		s, ok := t.Memory().CString(a, limit)
		if !ok {
			t.BadAccess("read", a)
		}
		n = uint64(len(s))
	} else {
		for n < limit && framework.Ptr[T](a).Index(int(n)).Get(t) != 0 {
			n++
		}
	}
	s, _ := framework.Ptr[T](a).Readable(t, n)
	return s
}

// writable returns count values in place, or crashes the guest.
func writable[T any](t *thread, a addr, count uint64) []T {
	values, ok := framework.Ptr[T](a).Writable(t, count)
	if !ok {
		t.BadAccess("write", a)
	}
	return values
}

// storeString writes s and a terminator.
func storeString[T character](t *thread, a addr, s []T) {
	to := writable[T](t, a, uint64(len(s))+1)
	to[copy(to, s)] = 0
}

// constant returns text as a C string that lasts for the whole run.
func (c *libc) constant(t *thread, text string) cString {
	s, ok := c.constants.Load(text)
	if !ok {
		s, _ = c.constants.LoadOrStore(text, c.duplicate(t, []byte(text)))
	}
	return s.(cString)
}

// stringReader reads a guest string no further than it must, so that taking numbers
// one by one from a long text takes linear time.
type stringReader struct {
	t    *thread
	page []byte // what is left of the current page
	next addr   // the page after it
}

// read returns a reader of s, valid until the thread's next one.
func read[S text](c *libc, t *thread, s S) number.Reader {
	if isWide[S]() {
		return new(number.Text(s.Bytes(t)))
	}
	r := &c.local.Of(t).input
	*r = stringReader{t: t, next: addr(s)}
	return r
}

func (r *stringReader) Peek() int {
	if len(r.page) == 0 {
		r.page = r.t.Readable(r.next, uint64(memory.PageSize-r.next%memory.PageSize))
		r.next = r.next.Add(uint64(len(r.page)))
	}
	if r.page[0] == 0 {
		return number.End
	}
	return int(r.page[0])
}

func (r *stringReader) Skip() { r.page = r.page[1:] }
