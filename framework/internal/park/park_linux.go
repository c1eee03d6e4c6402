// Package park blocks a goroutine until another wakes it or a deadline passes.
package park

import (
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	idle uint32 = iota
	notified
	onChannel
	onFutex
)

// Spot is where one goroutine parks. A wake that comes first makes the next Park return at once.
type Spot struct {
	state atomic.Uint32
	wake  chan struct{}
}

// NewSpot returns an empty spot.
func NewSpot() *Spot { return &Spot{wake: make(chan struct{}, 1)} }

// Park reports false once the deadline, if not zero, has passed. It may return true for no reason.
//
// A wait without a deadline uses a channel, which hands over without entering the kernel. One with
// a deadline uses a futex, because Go's timers round an idle wait up to a millisecond.
func (s *Spot) Park(deadline time.Time) bool {
	if deadline.IsZero() {
		if s.state.CompareAndSwap(idle, onChannel) {
			<-s.wake
		}
		s.state.Store(idle)
		return true
	}
	left := time.Until(deadline)
	if left > 0 && s.state.CompareAndSwap(idle, onFutex) {
		timeout := unix.NsecToTimespec(int64(left))
		s.futex(futexWait, onFutex, &timeout)
	}
	return s.state.Swap(idle) == notified && left > 0 || time.Until(deadline) > 0
}

// Unpark wakes the parked goroutine.
func (s *Spot) Unpark() {
	switch s.state.Swap(notified) {
	case onChannel:
		s.wake <- struct{}{}
	case onFutex:
		s.futex(futexWake, 1, nil)
	}
}

const futexWait, futexWake = 128, 129 // the process-private operations

func (s *Spot) futex(op uintptr, value uint32, timeout *unix.Timespec) {
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&s.state)), op, uintptr(value), uintptr(unsafe.Pointer(timeout)), 0, 0)
}
