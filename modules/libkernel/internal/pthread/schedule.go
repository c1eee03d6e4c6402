package pthread

import (
	"math/bits"
	"runtime"
	"slices"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

type policy int32

// A console has these two policies and no time-sharing one, and gives both this range.
const (
	policyFIFO       policy = 1
	policyRoundRobin policy = 3

	minPriority, maxPriority = 256, 767
)

var policies = []policy{policyFIFO, policyRoundRobin}

func priorityLimit(limit int64) func(*module, *framework.Thread, policy) int64 {
	return func(_ *module, t *framework.Thread, p policy) int64 {
		if !slices.Contains(policies, p) {
			t.SetErrno(framework.EINVAL)
			return -1
		}
		return limit
	}
}

func (th *thread) setSchedule(p policy, priority int32) framework.Errno {
	if schedulePolicy.check(p) != 0 || schedulePriority.check(priority) != 0 {
		return framework.EINVAL
	}
	th.attr.Policy, th.attr.Priority = p, priority
	return 0
}

func (m *module) setSchedule(t *framework.Thread, h threadHandle, p policy, param framework.Ptr[int32]) framework.Errno {
	return m.with(h, func(th *thread) framework.Errno { return th.setSchedule(p, param.Get(t)) })
}

func (m *module) setPriority(_ *framework.Thread, h threadHandle, priority int32) framework.Errno {
	return m.with(h, func(th *thread) framework.Errno { return th.setSchedule(th.attr.Policy, priority) })
}

func (m *module) schedule(t *framework.Thread, h threadHandle, p framework.Ptr[policy], param framework.Ptr[int32]) framework.Errno {
	if p == 0 || param == 0 {
		return framework.EINVAL
	}
	return m.with(h, func(th *thread) framework.Errno {
		p.Set(t, th.attr.Policy)
		param.Set(t, th.attr.Priority)
		return 0
	})
}

func (m *module) priority(t *framework.Thread, h threadHandle, out framework.Ptr[int32]) framework.Errno {
	return m.with(h, func(th *thread) framework.Errno { return abi.Store(t, out, th.attr.Priority) })
}

func (m *module) affinity(t *framework.Thread, h threadHandle, out framework.Ptr[uint64]) framework.Errno {
	return m.with(h, func(th *thread) framework.Errno { return abi.Store(t, out, th.attr.Affinity) })
}

func (m *module) setAffinity(_ *framework.Thread, h threadHandle, mask uint64) framework.Errno {
	return m.with(h, func(th *thread) framework.Errno {
		if mask == 0 {
			return framework.EINVAL
		}
		th.attr.Affinity = mask
		return 0
	})
}

// currentCPU spreads threads over the processors that they may use, since titles index per-processor data with it.
func (m *module) currentCPU(t *framework.Thread) int32 {
	th := m.self(t)
	m.mu.Lock()
	mask := th.attr.Affinity & defaultThreadAttr.Affinity
	m.mu.Unlock()
	if mask == 0 {
		return 0
	}
	for range int(t.ID()) % bits.OnesCount64(mask) {
		mask &= mask - 1
	}
	return int32(bits.TrailingZeros64(mask))
}

// yield gives way in both schedulers: the thread that the title waits for may be queued in either.
func (*module) yield(*framework.Thread) int32 {
	runtime.Gosched()
	yieldProcessor()
	return 0
}

// pause is every sleep. A signal's handler runs in the middle of it, and it then goes on.
func (m *module) pause(t *framework.Thread, d time.Duration) {
	m.testCancel(t)
	if d <= 0 {
		m.yield(t)
		return
	}
	for end := time.Now().Add(d); t.Park("the end of a sleep", end); {
		m.testCancel(t)
	}
}

func (m *module) usleep(t *framework.Thread, d abi.Microseconds) framework.Errno {
	m.pause(t, d.Duration())
	return 0
}

func (m *module) sleep(t *framework.Thread, seconds uint32) uint32 {
	m.pause(t, time.Duration(seconds)*time.Second)
	return 0
}

func (m *module) nanosleep(t *framework.Thread, length, _ framework.Ptr[abi.Timespec]) framework.Errno {
	spec, ok := length.Load(t)
	if !ok {
		return framework.EFAULT
	}
	d, ok := spec.Duration()
	if !ok {
		return framework.EINVAL
	}
	m.pause(t, d)
	return 0
}
