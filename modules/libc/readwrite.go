package libc

import (
	"bytes"
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libc/internal/number"
	"github.com/caliban-hle/caliban/modules/libc/internal/stream"
	"github.com/caliban-hle/caliban/modules/libc/internal/wide"
)

var readWriteExports = slices.Concat(
	[]export{
		framework.Func4("fread", (*libc).fread, full),
		framework.Func4("fwrite", (*libc).fwrite, full),
		framework.Func3("fgets", (*libc).fgets, full),
		framework.Func2("fputs", fputs[cString], full),
		framework.Func1("puts", (*libc).puts, full),
		framework.Proc1("perror", (*libc).perror, full),
		framework.Func2("ungetc", (*libc).ungetc, full),

		framework.Func3("fgetws", (*libc).fgetws, full),
		framework.Func2("fputws", fputs[wideString], full),
		framework.Func2("ungetwc", (*libc).ungetwc, full),
		framework.Func0("getwchar", func(c *libc, t *thread) int32 { return c.fgetwc(t, c.standard(stdin)) }, full),
		framework.Func1("putwchar", func(c *libc, t *thread, w uint16) int32 { return c.fputwc(t, w, c.standard(stdout)) }, full),
	},
	named(framework.Func1("fgetc", (*libc).fgetc, full), "getc", "getc_unlocked", "__srget"),
	named(framework.Func2("fputc", (*libc).fputc, full), "putc", "putc_unlocked", "__swbuf"),
	named(framework.Func0("getchar", func(c *libc, t *thread) int32 { return c.fgetc(t, c.standard(stdin)) }, full), "getchar_unlocked"),
	named(framework.Func1("putchar", func(c *libc, t *thread, b byte) int32 { return c.fputc(t, b, c.standard(stdout)) }, full), "putchar_unlocked"),
	named(framework.Func1("fgetwc", (*libc).fgetwc, full), "getwc"),
	named(framework.Func2("fputwc", (*libc).fputwc, full), "putwc"),
)

func (c *libc) fread(t *thread, to addr, size, count uint64, p filePointer) uint64 {
	total := product(count, size)
	if total == 0 {
		return 0
	}
	f := c.lock(t, p)
	defer f.unlock(t)
	if buffer, ok := t.Memory().Writable(to, total); ok {
		return uint64(f.Fill(buffer)) / size
	}
	// Programs ask for more than their buffer holds when they know that the file is shorter.
	var done uint64
	for data := f.Buffered(); len(data) > 0; data = f.Buffered() {
		n := copy(t.Writable(to.Add(done), min(uint64(len(data)), total-done)), data)
		f.Consume(n)
		done += uint64(n)
	}
	return done / size
}

// write returns how many bytes the stream took.
func (c *libc) write(t *thread, p filePointer, data []byte) int {
	f := c.lock(t, p)
	defer f.unlock(t)
	n, _ := f.Write(data) // unlock reports it
	return n
}

// put returns result if the stream took all of data.
func (c *libc) put(t *thread, p filePointer, data []byte, result int32) int32 {
	if c.write(t, p, data) < len(data) {
		return eof
	}
	return result
}

func (c *libc) fwrite(t *thread, from addr, size, count uint64, p filePointer) uint64 {
	total := product(count, size)
	if total == 0 {
		return 0
	}
	return uint64(c.write(t, p, t.Readable(from, total))) / size
}

func (c *libc) fgetc(t *thread, p filePointer) int32 {
	f := c.lock(t, p)
	defer f.unlock(t)
	f.record.ReadRoom = 0 // the macro counts it down
	return int32(f.Get())
}

func (c *libc) fputc(t *thread, b byte, p filePointer) int32 {
	f := c.lock(t, p)
	defer f.unlock(t)
	f.record.WriteRoom = 0 // the macro counts it down
	if f.WriteByte(b) != nil {
		return eof
	}
	return int32(b)
}

// unget pushes text back, and returns result if it could.
func (c *libc) unget(t *thread, p filePointer, text []byte, result int32) int32 {
	f := c.lock(t, p)
	defer f.unlock(t)
	for _, b := range slices.Backward(text) {
		if !f.Unget(b) {
			return eof
		}
	}
	return result
}

func (c *libc) ungetc(t *thread, b int32, p filePointer) int32 {
	if b == eof {
		return eof
	}
	return c.unget(t, p, []byte{byte(b)}, int32(byte(b)))
}

func (c *libc) fgets(t *thread, to addr, size int32, p filePointer) addr {
	if size <= 0 {
		return 0
	}
	f := c.lock(t, p)
	defer f.unlock(t)
	end := to
	for room, ended := int(size-1), false; room > 0 && !ended; {
		data := f.Buffered()
		if len(data) == 0 && (end == to || f.Err != nil) {
			return 0
		}
		data = data[:min(len(data), room)]
		newline := bytes.IndexByte(data, '\n')
		if newline >= 0 {
			data = data[:newline+1]
		}
		f.Consume(copy(t.Writable(end, uint64(len(data))), data))
		end, room, ended = end.Add(uint64(len(data))), room-len(data), newline >= 0 || len(data) == 0
	}
	framework.Ptr[byte](end).Set(t, 0)
	return to
}

func fputs[S text](c *libc, t *thread, s S, p filePointer) int32 { return c.put(t, p, s.Bytes(t), 0) }

func (c *libc) puts(t *thread, s cString) int32 {
	return c.put(t, c.standard(stdout), slices.Concat(s.Bytes(t), []byte{'\n'}), 0)
}

func (c *libc) perror(t *thread, prefix cString) {
	line := errorText(t.Errno().Get(t)) + "\n"
	if prefix != 0 && len(prefix.Bytes(t)) > 0 {
		line = prefix.Get(t) + ": " + line
	}
	c.write(t, c.standard(stderr), []byte(line))
}

// getWide returns the next wide character, or eof.
func (f *file) getWide() int32 {
	var text []byte
	for b := f.Get(); b != number.End; b = f.Get() {
		text = append(text, byte(b))
		if w, n := wide.Decode(text); n > 0 {
			return int32(w)
		} else if n == wide.Invalid {
			break
		}
	}
	if len(text) > 0 {
		*f.Flags |= stream.Failed
		f.Err = fileError(framework.EILSEQ)
	}
	return eof
}

func (c *libc) fgetwc(t *thread, p filePointer) int32 {
	f := c.lock(t, p)
	defer f.unlock(t)
	return f.getWide()
}

func (c *libc) fgetws(t *thread, to addr, size int32, p filePointer) addr {
	f := c.lock(t, p)
	defer f.unlock(t)
	var line []uint16
	for w := int32(0); len(line)+1 < int(size) && w != '\n'; line = append(line, uint16(w)) {
		if w = f.getWide(); w == eof {
			break
		}
	}
	if len(line) == 0 {
		return 0
	}
	storeString(t, to, line)
	return to
}

func (c *libc) fputwc(t *thread, w uint16, p filePointer) int32 {
	return c.put(t, p, wide.Append(nil, w), int32(w))
}

func (c *libc) ungetwc(t *thread, w int32, p filePointer) int32 {
	if w == eof {
		return eof
	}
	return c.unget(t, p, wide.Append(nil, uint16(w)), w)
}
