package socket

import (
	"encoding/binary"
	"slices"
	"time"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/bsd"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vfs"
)

type option struct{ level, name int32 }

const (
	socketLevel = 0xffff
	maxOption   = 256
	maxOptions  = 256
)

// Those from 0x1100 on are the console's own, as shadPS4 has them; the rest are FreeBSD's.
var (
	reuseAddress   = option{socketLevel, 0x4}
	reusePort      = option{socketLevel, 0x200}
	sendBuffer     = option{socketLevel, 0x1001}
	receiveBuffer  = option{socketLevel, 0x1002}
	socketKind     = option{socketLevel, 0x1008}
	sendTimeout    = option{socketLevel, 0x1105}
	receiveTimeout = option{socketLevel, 0x1106}
	acceptTimeout  = option{socketLevel, 0x1108}
	nonBlocking    = option{socketLevel, 0x1200}
)

// canonical gives FreeBSD's two timeouts the console's numbers.
func (o option) canonical() option {
	if o.level == socketLevel && (o.name == 0x1005 || o.name == 0x1006) {
		o.name += 0x100
	}
	return o
}

func (s *socket) flag(o option) bool {
	return slices.ContainsFunc(s.options[o], func(b byte) bool { return b != 0 })
}

// timeout reads a timeval or a count of microseconds. Zero is no limit.
func (s *socket) timeout(o option) time.Duration {
	le := binary.LittleEndian
	switch value := s.options[o]; len(value) {
	case 4:
		return time.Duration(le.Uint32(value)) * time.Microsecond
	case 16:
		return time.Duration(min(le.Uint64(value), 1<<32))*time.Second + time.Duration(le.Uint32(value[8:]))*time.Microsecond
	}
	return 0
}

// The mode is the file's, so that fcntl and the option agree.
func (s *socket) nonBlocking() bool { return s.file.Flags()&vfs.OpenNonBlocking != 0 }

func (s *socket) setNonBlocking(on bool) {
	flags := s.file.Flags() &^ vfs.OpenNonBlocking
	if on {
		flags |= vfs.OpenNonBlocking
	}
	s.file.SetFlags(flags)
}

func (n *stack) Setsockopt(t *fw.Thread, fd fw.FD, level, name int32, in fw.Ptr[byte], size uint32) bsd.Result {
	return n.locked(fd, func(s *socket) fw.Errno {
		value, readable := in.Readable(t, uint64(size))
		switch {
		case !readable:
			return fw.EFAULT
		case size == 0 || size > maxOption || len(s.options) >= maxOptions:
			return fw.EINVAL
		}
		o := option{level, name}.canonical()
		if s.options[o] = slices.Clone(value); o == nonBlocking {
			s.setNonBlocking(s.flag(o))
		}
		return 0
	})
}

// get returns an option's value. One that was never set is 0, and so is the pending error: every failure is immediate.
func (s *socket) get(o option) []byte {
	var n uint32
	switch {
	case o == nonBlocking && s.nonBlocking():
		n = 1
	case o == nonBlocking:
	case o == socketKind && s.stream:
		n = kindStream
	case o == socketKind:
		n = kindDatagram
	case s.options[o] != nil:
		return s.options[o]
	case o == sendBuffer || o == receiveBuffer:
		n = bufferSize
	}
	return binary.LittleEndian.AppendUint32(nil, n)
}

func (n *stack) Getsockopt(t *fw.Thread, fd fw.FD, level, name int32, out fw.Ptr[byte], size fw.Ptr[uint32]) bsd.Result {
	return n.locked(fd, func(s *socket) fw.Errno { return bsd.StoreSized(t, s.get(option{level, name}.canonical()), out, size) })
}
