package abi

import (
	"time"

	"golang.org/x/sys/unix"
)

// ClockID is a clockid_t.
type ClockID int32

// The clocks of FreeBSD's time.h. KytyPS5 and shadPS4 agree on those from 15 up, which are the console's own.
const (
	ClockRealtime         ClockID = 0
	ClockVirtual          ClockID = 1
	ClockProfiling        ClockID = 2
	ClockMonotonic        ClockID = 4
	ClockUptime           ClockID = 5
	ClockUptimePrecise    ClockID = 7
	ClockUptimeFast       ClockID = 8
	ClockRealtimePrecise  ClockID = 9
	ClockRealtimeFast     ClockID = 10
	ClockMonotonicPrecise ClockID = 11
	ClockMonotonicFast    ClockID = 12
	ClockSecond           ClockID = 13
	ClockThreadCPU        ClockID = 14
	ClockProcessTime      ClockID = 15
	ClockNetwork          ClockID = 16
	ClockDebugNetwork     ClockID = 17
	ClockAdNetwork        ClockID = 18
	ClockRawNetwork       ClockID = 19
)

// Host returns the host's clock that reads the same, if there is one.
func (id ClockID) Host() (int32, bool) {
	switch id {
	case ClockRealtime, ClockRealtimePrecise, ClockRealtimeFast, ClockNetwork, ClockDebugNetwork, ClockAdNetwork, ClockRawNetwork:
		return unix.CLOCK_REALTIME, true
	case ClockMonotonic, ClockMonotonicPrecise, ClockMonotonicFast, ClockUptime, ClockUptimePrecise, ClockUptimeFast:
		return unix.CLOCK_MONOTONIC, true
	case ClockVirtual, ClockProfiling, ClockThreadCPU: // a guest thread has no OS thread of its own to measure
		return unix.CLOCK_PROCESS_CPUTIME_ID, true
	}
	return 0, false
}

// Now reads a clock for which Host reports true.
func (id ClockID) Now() time.Duration {
	host, _ := id.Host()
	var now unix.Timespec
	_ = unix.ClockGettime(host, &now) // it fails only for a clock that Linux lacks
	return time.Duration(now.Nano())
}

// Deadline returns when the clock will show a time.
func (id ClockID) Deadline(at time.Duration) time.Time {
	left := at - id.Now()
	return time.Now().Add(left)
}
