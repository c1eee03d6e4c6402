// Package mailbox lets two processes take turns with a message in shared memory.
package mailbox

import (
	"errors"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Box is the shared memory. Zeroed, it is the Caller's turn. Only the side whose turn it is touches the message.
type Box struct {
	state atomic.Uint32

	Op     uint32
	Words  [62]uint64
	length uint32
	more   uint32
	data   [Size - 512]byte
}

// Size is the room that a Box needs.
const Size = 64 << 10

// Side is one of a box's two users.
type Side uint32

// The sides, and the other bits of the state.
const (
	Caller Side = iota
	Callee

	asleep = 2 // the side that waits is in the kernel
	closed = 4
)

// An answer usually comes at once, and waking a sleeper takes tens of microseconds. So a waiter
// spins, then lets others have its core, and only then sleeps: an idle plugin uses no CPU.
const (
	spins     = 4000
	yieldTime = 100 * time.Microsecond
)

// ErrClosed is the result of any use of a closed box.
var ErrClosed = errors.New("the other process has gone")

// Pass gives the turn to the other side.
func (b *Box) Pass() {
	for {
		old := b.state.Load()
		if b.state.CompareAndSwap(old, old&^asleep^uint32(Callee)) {
			if old&asleep != 0 {
				b.futex(futexWake, 1)
			}
			return
		}
	}
}

// Await waits for a side's turn.
func (b *Box) Await(side Side) error {
	var since time.Time
	for tries := 0; ; tries++ {
		switch state := b.state.Load(); {
		case state&closed != 0:
			return ErrClosed
		case Side(state)&Callee == side:
			return nil
		case tries < spins:
		case since.IsZero():
			since = time.Now()
		case time.Since(since) < yieldTime:
			_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
		case b.state.CompareAndSwap(state, state|asleep):
			b.futex(futexWait, state|asleep)
		}
	}
}

// Exchange passes the turn and waits for it to come back.
func (b *Box) Exchange(side Side) error {
	b.Pass()
	return b.Await(side)
}

// Close makes both sides' waits fail, now and later.
func (b *Box) Close() {
	b.state.Or(closed)
	b.futex(futexWake, 2)
}

// SetText puts as much of a text in the message as fits.
func (b *Box) SetText(text string) { b.length = uint32(copy(b.data[:], text)) }

// Text returns the message's text.
func (b *Box) Text() string { return string(b.bytes()) }

func (b *Box) bytes() []byte { return b.data[:min(b.length, uint32(len(b.data)))] }

const futexWait, futexWake = 0, 1

func (b *Box) futex(op uintptr, value uint32) {
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&b.state)), op, uintptr(value), 0, 0, 0)
}
