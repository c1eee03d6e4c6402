package libc

import (
	"bytes"
	_ "embed"
	"fmt"
	"strings"

	"github.com/caliban-hle/caliban/framework"
)

// These keep state or allocate. The other string functions are in package leaves.
var stringExports = []export{
	framework.Func1("strdup", func(c *libc, t *thread, s cString) cString { return c.duplicate(t, s.Bytes(t)) }, full),
	framework.Func2("strndup", (*libc).strndup, full),
	framework.Func2("strtok", (*libc).strtok, full),
	framework.Func1("strerror", func(c *libc, t *thread, e framework.Errno) cString { return c.constant(t, errorText(e)) }, full),
	framework.Func3("strerror_r", (*libc).strerrorInto, full),
}

// duplicate returns text as a C string from malloc.
func (c *libc) duplicate(t *thread, text []byte) cString {
	block := c.malloc(t, uint64(len(text))+1)
	if block != 0 {
		storeString(t, block, text)
	}
	return cString(block)
}

func (c *libc) strndup(t *thread, s addr, limit uint64) cString {
	return c.duplicate(t, characters[byte](t, s, limit))
}

func (c *libc) strtok(t *thread, s addr, separators cString) cString {
	next := &c.local.Of(t).tokens
	if s == 0 {
		s = *next
	}
	if s == 0 {
		return 0
	}
	set := separators.Bytes(t)
	skip := func(at framework.Ptr[byte], separator bool) framework.Ptr[byte] {
		for b := at.Get(t); b != 0 && bytes.IndexByte(set, b) >= 0 == separator; b = at.Get(t) {
			at++
		}
		return at
	}
	start := skip(framework.Ptr[byte](s), true)
	end := skip(start, false)
	if *next = 0; end.Get(t) != 0 {
		end.Set(t, 0)
		*next = end.Addr() + 1
	}
	if start == end {
		return 0
	}
	return cString(start)
}

// errorTexts has a line for each error number from 0. They are FreeBSD's, but for the first.
//
//go:embed errors.txt
var errorTexts string

func errorText(e framework.Errno) string {
	if texts := strings.Split(strings.TrimSpace(errorTexts), "\n"); uint32(e) < uint32(len(texts)) {
		return texts[e]
	}
	return fmt.Sprintf("error_code=0x%08x", uint32(e))
}

func (*libc) strerrorInto(t *thread, e framework.Errno, to addr, size uint64) framework.Errno {
	const smallest = 23 // the console refuses less, whatever the text
	if size < smallest {
		return framework.ERANGE
	}
	text := errorText(e)
	storeString(t, to, []byte(text[:min(uint64(len(text)), size-1)]))
	return 0
}
