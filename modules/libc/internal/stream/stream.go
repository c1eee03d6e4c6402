// Package stream is the buffering behind a FILE.
package stream

import (
	"bytes"
	"errors"
	"io"

	"github.com/caliban-hle/caliban/modules/libc/internal/number"
)

// Flags is a FILE's _flags, with the values of FreeBSD's stdio.h.
type Flags uint16

// The flags. A stream that is open for update has ReadWrite instead of Readable and Writable.
const (
	LineBuffered Flags = 0x01
	Unbuffered   Flags = 0x02
	Readable     Flags = 0x04
	Writable     Flags = 0x08
	ReadWrite    Flags = 0x10
	AtEnd        Flags = 0x20
	Failed       Flags = 0x40
	Appending    Flags = 0x100
)

// ErrDirection is a read from a stream that is only for writing, or the reverse.
var ErrDirection = errors.New("the stream is not open for that")

// File is what a stream buffers. Read gives 0 at the end, with io.EOF or no error.
type File = io.ReadWriteSeeker

const bufferSize = 16 << 10

// A Stream is not safe for concurrent use.
type Stream struct {
	// Flags is in the title's FILE, where inlined macros test and clear it.
	Flags *Flags
	// Err is the last failure. The caller clears it.
	Err error

	file   File
	buffer []byte // behind input
	input  []byte // read ahead or pushed back
	output []byte // not yet written
	single [1]byte
}

// New buffers a file.
func New(file File, flags *Flags) Stream { return Stream{file: file, Flags: flags} }

// Has reports whether any of the flags is set.
func (s *Stream) Has(flags Flags) bool { return *s.Flags&flags != 0 }

func (s *Stream) fail(err error) error {
	*s.Flags |= Failed
	s.Err = err
	return err
}

// readFile reads once from the file. The end is sticky, as C requires.
func (s *Stream) readFile(p []byte) int {
	if !s.Has(Readable | ReadWrite) {
		_ = s.fail(ErrDirection)
		return 0
	}
	if s.Has(AtEnd) || s.writeOutput() != nil {
		return 0
	}
	n, err := s.file.Read(p)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		_ = s.fail(err)
	case n == 0:
		*s.Flags |= AtEnd
	}
	return n
}

// fill reports whether there is input, reading more if there was none.
func (s *Stream) fill() bool {
	if len(s.input) > 0 {
		return true
	}
	if s.buffer == nil {
		s.buffer = make([]byte, bufferSize)
	}
	size := bufferSize
	if s.Has(Unbuffered) {
		size = 1
	}
	s.input = s.buffer[:s.readFile(s.buffer[:size])]
	return len(s.input) > 0
}

// Peek implements number.Reader.
func (s *Stream) Peek() int {
	if !s.fill() {
		return number.End
	}
	return int(s.input[0])
}

// Skip implements number.Reader.
func (s *Stream) Skip() { s.input = s.input[1:] }

// Get consumes and returns a byte, or number.End.
func (s *Stream) Get() int {
	c := s.Peek()
	if c != number.End {
		s.Skip()
	}
	return c
}

// Unget pushes a byte back, and reports whether the stream allows it.
func (s *Stream) Unget(c byte) bool {
	if !s.Has(Readable|ReadWrite) || s.writeOutput() != nil {
		return false
	}
	// Input is a slice of the buffer, so the capacities give its offset.
	if at := cap(s.buffer) - cap(s.input); at > 0 && s.input != nil {
		s.input = s.buffer[at-1 : at+len(s.input)]
		s.input[0] = c
	} else {
		grown := make([]byte, max(2*len(s.input), bufferSize))
		at = len(grown) - len(s.input) - 1
		grown[at] = c
		copy(grown[at+1:], s.input)
		s.buffer, s.input = grown, grown[at:]
	}
	*s.Flags &^= AtEnd
	return true
}

// Buffered returns the input that can be had with at most one read. It is empty only at the end or on failure.
func (s *Stream) Buffered() []byte {
	s.fill()
	return s.input
}

// Consume drops the first n bytes of what Buffered returned.
func (s *Stream) Consume(n int) { s.input = s.input[n:] }

// Fill reads until p is full or the file ends, and returns the count.
func (s *Stream) Fill(p []byte) int {
	done := 0
	for done < len(p) {
		var n int
		if len(s.input) == 0 && (len(p)-done >= bufferSize || s.Has(Unbuffered)) {
			n = s.readFile(p[done:])
		} else {
			n = copy(p[done:], s.Buffered())
			s.Consume(n)
		}
		if n == 0 {
			break
		}
		done += n
	}
	return done
}

func (s *Stream) writeFile(p []byte) (int, error) {
	done := 0
	for done < len(p) {
		n, err := s.file.Write(p[done:])
		if done += n; err != nil {
			return done, s.fail(err)
		} else if n == 0 {
			return done, s.fail(io.ErrShortWrite)
		}
	}
	return done, nil
}

// writeOutput keeps what it could not write, for the next attempt.
func (s *Stream) writeOutput() error {
	n, err := s.writeFile(s.output)
	s.output = s.output[:copy(s.output, s.output[n:])]
	return err
}

// Write implements io.Writer.
func (s *Stream) Write(p []byte) (int, error) {
	if !s.Has(Writable | ReadWrite) {
		return 0, s.fail(ErrDirection)
	}
	s.unread()
	if len(s.output)+len(p) > bufferSize || s.Has(Unbuffered) {
		if err := s.writeOutput(); err != nil {
			return 0, err
		}
		if len(p) >= bufferSize || s.Has(Unbuffered) {
			return s.writeFile(p)
		}
	}
	s.output = append(s.output, p...)
	if s.Has(LineBuffered) && bytes.IndexByte(p, '\n') >= 0 {
		if err := s.writeOutput(); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// WriteByte implements io.ByteWriter.
func (s *Stream) WriteByte(c byte) error {
	s.single[0] = c
	_, err := s.Write(s.single[:])
	return err
}

// unread gives input back to the file, so that its position is the stream's. A pipe's stays buffered.
func (s *Stream) unread() {
	if len(s.input) == 0 {
		return
	}
	if _, err := s.file.Seek(-int64(len(s.input)), io.SeekCurrent); err == nil {
		s.input = nil
	}
}

// Flush writes what is pending.
func (s *Stream) Flush() error { return s.writeOutput() }

// Seek implements io.Seeker. After a failure the stream is where it was.
func (s *Stream) Seek(offset int64, whence int) (int64, error) {
	if err := s.writeOutput(); err != nil {
		return 0, err
	}
	if whence == io.SeekCurrent {
		offset -= int64(len(s.input))
	}
	position, err := s.file.Seek(offset, whence)
	if err == nil {
		s.input = nil
		*s.Flags &^= AtEnd
	}
	return position, err
}

// Position returns the offset of the next byte that the title reads or writes.
func (s *Stream) Position() (int64, error) {
	whence := io.SeekCurrent
	if s.Has(Appending) && len(s.output) > 0 {
		whence = io.SeekEnd
	}
	position, err := s.file.Seek(0, whence)
	return position + int64(len(s.output)-len(s.input)), err
}
