package abi

import (
	"math"
	"time"

	"github.com/caliban-hle/caliban/framework"
)

// Timespec is struct timespec.
type Timespec struct{ Seconds, Nanoseconds int64 }

// Timeval is struct timeval.
type Timeval struct{ Seconds, Microseconds int64 }

// longest stands for any longer time. It is over a century, and leaves room for sums.
const longest = time.Duration(math.MaxInt64 / 2)

// TimespecOf converts a duration.
func TimespecOf(d time.Duration) Timespec {
	return Timespec{int64(d / time.Second), int64(d % time.Second)}
}

// TimevalOf converts a duration.
func TimevalOf(d time.Duration) Timeval {
	return Timeval{int64(d / time.Second), (d % time.Second).Microseconds()}
}

// Duration returns the time, or false if the nanoseconds are out of range.
func (s Timespec) Duration() (time.Duration, bool) {
	const limit = int64(longest / time.Second)
	seconds := time.Duration(min(max(s.Seconds, -limit), limit)) * time.Second
	return seconds + time.Duration(s.Nanoseconds), s.Nanoseconds >= 0 && s.Nanoseconds < int64(time.Second)
}

// Microseconds is the relative timeout of the sce functions.
type Microseconds uint32

// Duration converts the timeout.
func (u Microseconds) Duration() time.Duration { return time.Duration(u) * time.Microsecond }

// Deadline returns when a timeout that starts now ends.
func (u Microseconds) Deadline() time.Time { return time.Now().Add(u.Duration()) }

// Timeout is the address of a relative timeout. Null waits for ever.
type Timeout framework.Ptr[Microseconds]

// Deadline returns when the timeout ends, or the zero time if it never does.
func (p Timeout) Deadline(t *framework.Thread) (time.Time, framework.Errno) {
	if p == 0 {
		return time.Time{}, 0
	}
	u, ok := framework.Ptr[Microseconds](p).Load(t)
	if !ok {
		return time.Time{}, framework.EFAULT
	}
	return u.Deadline(), 0
}

// StoreRemainder writes back what is left of the timeout. A title may keep it in read-only memory.
func (p Timeout) StoreRemainder(t *framework.Thread, deadline time.Time) {
	if p != 0 {
		framework.Ptr[Microseconds](p).Store(t, Microseconds(max(time.Until(deadline), 0).Microseconds()))
	}
}

// Store writes a system call's output, which fails with EFAULT for a bad address.
func Store[T any](t *framework.Thread, out framework.Ptr[T], value T) framework.Errno {
	if !out.Store(t, value) {
		return framework.EFAULT
	}
	return 0
}

// StoreOptional is Store for an output that may be null.
func StoreOptional[T any](t *framework.Thread, out framework.Ptr[T], value T) framework.Errno {
	if out == 0 {
		return 0
	}
	return Store(t, out, value)
}
