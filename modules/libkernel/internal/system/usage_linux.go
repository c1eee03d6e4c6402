package system

import (
	"golang.org/x/sys/unix"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

// usage is struct rusage.
type usage struct {
	User, System abi.Timeval
	PeakKiB      int64
	_            [13]int64
}

const usageOfChildren, usageOfSelf, usageOfThread = -1, 0, 1

func (*module) usage(t *framework.Thread, who int32, out framework.Ptr[usage]) framework.Errno {
	var host unix.Rusage
	switch who {
	case usageOfSelf, usageOfThread:
		_ = unix.Getrusage(unix.RUSAGE_SELF, &host) // it fails only for bad arguments
	case usageOfChildren:
	default:
		return framework.EINVAL
	}
	convert := func(v unix.Timeval) abi.Timeval { return abi.Timeval{Seconds: v.Sec, Microseconds: v.Usec} }
	return abi.Store(t, out, usage{User: convert(host.Utime), System: convert(host.Stime), PeakKiB: host.Maxrss})
}
