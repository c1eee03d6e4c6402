package pthread

import (
	"cmp"
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

type threadAttr struct {
	Stack                   framework.Addr
	StackSize, GuardSize    uint64
	Affinity                uint64
	Policy                  policy
	Priority                int32
	Detached, Inherit, Solo int32
}

type (
	mutexAttr struct {
		Type     mutexType
		Protocol int32
	}
	condAttr    struct{ Clock abi.ClockID }
	rwlockAttr  struct{ Type int32 }
	barrierAttr struct{}
)

func (threadAttr) kind() kind  { return kindThreadAttr }
func (mutexAttr) kind() kind   { return kindMutexAttr }
func (condAttr) kind() kind    { return kindCondAttr }
func (rwlockAttr) kind() kind  { return kindRWLockAttr }
func (barrierAttr) kind() kind { return kindBarrierAttr }

const explicitSchedule, inheritSchedule = 0, 4

// defaultThreadAttr has a console's stack size. Its affinity, priority and inheritance are those that a console's
// libSceUlt gives its workers, and its policy is KytyPS5's.
var defaultThreadAttr = threadAttr{
	StackSize: 64 << 10, GuardSize: memory.PageSize, Affinity: 0x1fff, Policy: policyFIFO, Priority: 700, Inherit: inheritSchedule,
}

// field is one setting of the attribute object A.
type field[A object, V framework.Arg] struct {
	of    func(*A) *V
	check func(V) framework.Errno // nil if any value will do
}

// The errors for bad values are a console's where the recordings have them.
var (
	detachState      = field[threadAttr, int32]{func(a *threadAttr) *int32 { return &a.Detached }, oneOf[int32](framework.EINVAL, 0, 1)}
	stackSize        = field[threadAttr, uint64]{func(a *threadAttr) *uint64 { return &a.StackSize }, atLeast[uint64](abi.MinStack)}
	stackAddress     = field[threadAttr, framework.Addr]{func(a *threadAttr) *framework.Addr { return &a.Stack }, atLeast[framework.Addr](1)}
	guardSize        = field[threadAttr, uint64]{func(a *threadAttr) *uint64 { return &a.GuardSize }, nil}
	inheritance      = field[threadAttr, int32]{func(a *threadAttr) *int32 { return &a.Inherit }, oneOf[int32](framework.EOPNOTSUPP, explicitSchedule, inheritSchedule)}
	schedulePolicy   = field[threadAttr, policy]{func(a *threadAttr) *policy { return &a.Policy }, oneOf(framework.EOPNOTSUPP, policies...)}
	schedulePriority = field[threadAttr, int32]{func(a *threadAttr) *int32 { return &a.Priority }, between[int32](framework.EOPNOTSUPP, minPriority, maxPriority)}
	affinityMask     = field[threadAttr, uint64]{func(a *threadAttr) *uint64 { return &a.Affinity }, nil}
	soloSchedule     = field[threadAttr, int32]{func(a *threadAttr) *int32 { return &a.Solo }, nil}
	mutexKind        = field[mutexAttr, mutexType]{func(a *mutexAttr) *mutexType { return &a.Type }, between(framework.EINVAL, mutexErrorCheck, mutexAdaptive)}
	mutexProtocol    = field[mutexAttr, int32]{func(a *mutexAttr) *int32 { return &a.Protocol }, between[int32](framework.EINVAL, 0, 2)}
	condClock        = field[condAttr, abi.ClockID]{func(a *condAttr) *abi.ClockID { return &a.Clock }, oneOf(framework.EINVAL, abi.ClockRealtime, abi.ClockVirtual, abi.ClockProfiling, abi.ClockMonotonic)}
	rwlockKind       = field[rwlockAttr, int32]{func(a *rwlockAttr) *int32 { return &a.Type }, between[int32](framework.EINVAL, 1, 2)}
)

func unless(ok bool, err framework.Errno) framework.Errno {
	if ok {
		return 0
	}
	return err
}

func oneOf[V comparable](err framework.Errno, values ...V) func(V) framework.Errno {
	return func(v V) framework.Errno { return unless(slices.Contains(values, v), err) }
}

func between[V cmp.Ordered](err framework.Errno, low, high V) func(V) framework.Errno {
	return func(v V) framework.Errno { return unless(low <= v && v <= high, err) }
}

func atLeast[V cmp.Ordered](low V) func(V) framework.Errno {
	return func(v V) framework.Errno { return unless(v >= low, framework.EINVAL) }
}

func (f field[A, V]) get(_ *module, t *framework.Thread, s slot[A], out framework.Ptr[V]) framework.Errno {
	a := s.open(t)
	if a == nil || out == 0 {
		return framework.EINVAL
	}
	out.Set(t, *f.of(a))
	return 0
}

func (f field[A, V]) set(_ *module, t *framework.Thread, s slot[A], value V) (err framework.Errno) {
	a := s.open(t)
	if a == nil {
		return framework.EINVAL
	}
	if f.check != nil {
		err = f.check(value)
	}
	if err == 0 {
		*f.of(a) = value
	}
	return err
}

func initAttribute[A object](defaults A) func(*module, *framework.Thread, slot[A]) framework.Errno {
	return func(m *module, t *framework.Thread, s slot[A]) framework.Errno {
		*s.create(m, t) = defaults
		return 0
	}
}

func destroyAttribute[A object](m *module, t *framework.Thread, s slot[A]) framework.Errno {
	if s == 0 {
		return framework.EINVAL
	}
	return s.destroy(m, t, 0, func(*A) bool { return false })
}

// processPrivate is the only kind of sharing that FreeBSD 9's library accepts.
const processPrivate = 0

func setShared[A object](_ *module, t *framework.Thread, s slot[A], shared int32) framework.Errno {
	return unless(s.open(t) != nil && shared == processPrivate, framework.EINVAL)
}

func getShared[A object](_ *module, t *framework.Thread, s slot[A], out framework.Ptr[int32]) framework.Errno {
	if s.open(t) == nil {
		return framework.EINVAL
	}
	out.Set(t, processPrivate)
	return 0
}

func (m *module) attrStack(t *framework.Thread, s slot[threadAttr], bottom framework.Ptr[framework.Addr], size framework.Ptr[uint64]) framework.Errno {
	return cmp.Or(stackAddress.get(m, t, s, bottom), stackSize.get(m, t, s, size))
}

func (m *module) setAttrStack(t *framework.Thread, s slot[threadAttr], bottom framework.Addr, size uint64) framework.Errno {
	if err := cmp.Or(stackAddress.check(bottom), stackSize.check(size)); err != 0 {
		return err
	}
	return cmp.Or(stackAddress.set(m, t, s, bottom), stackSize.set(m, t, s, size))
}

// setAttrPriority takes a struct sched_param, whose only field is the priority.
func (m *module) setAttrPriority(t *framework.Thread, s slot[threadAttr], param framework.Ptr[int32]) framework.Errno {
	if param == 0 {
		return framework.EOPNOTSUPP
	}
	return schedulePriority.set(m, t, s, param.Get(t))
}

// describe fills in an initialised attribute from a thread. Collectors learn the bounds of stacks this way.
func (m *module) describe(t *framework.Thread, h threadHandle, s slot[threadAttr]) framework.Errno {
	a := s.open(t)
	if a == nil {
		return framework.EINVAL
	}
	return m.with(h, func(th *thread) framework.Errno {
		*a = th.attr
		return 0
	})
}
