// Package clock provides the time of day, the clocks and the time-stamp counter.
package clock

// #cgo CFLAGS: -O2 -fno-plt -fno-stack-protector -I${SRCDIR}/../../../../framework
// #include "leaves.h"
import "C"

import (
	"cmp"
	"math"
	"sync"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

func init() {
	abi.Register(newModule,
		abi.Func2("clock_gettime sceKernelClockGettime", (*module).read,
			framework.Partial("the thread's CPU clock reads the whole process's, and the network clocks the time of day")).FastPath(C.clock_leaf_gettime),
		abi.Func2("clock_getres sceKernelClockGetres", (*module).resolution, framework.Full),
		abi.Func2("gettimeofday", (*module).timeOfDayAndZone, framework.Full).FastPath(C.clock_leaf_gettimeofday),
		abi.Func1("sceKernelGettimeofday", (*module).timeOfDay, framework.Full).FastPath(C.clock_leaf_kernel_gettimeofday),

		abi.Func1("sceKernelGettimezone", (*module).zone, framework.Full),
		abi.Func4("sceKernelConvertUtcToLocaltime", (*module).toLocal, framework.Full),
		abi.Func5("sceKernelConvertLocaltimeToUtc", (*module).toUTC, framework.Partial("the second argument, whose meaning is not known, is ignored")),

		abi.Plain(framework.Native[*module, func() uint64]("sceKernelGetProcessTime", C.clock_leaf_process_time, framework.Full)),
		abi.Plain(framework.Native[*module, func() uint64]("sceKernelGetProcessTimeCounter", C.clock_leaf_process_ticks, framework.Full)),
		abi.Plain(framework.Native[*module, func() uint64]("sceKernelReadTsc", C.clock_leaf_ticks, framework.Full)),
		abi.Plain(framework.Func0("sceKernelGetTscFrequency", (*module).tickRate, framework.Full), "sceKernelGetProcessTimeCounterFrequency"),
		abi.Plain(framework.Provides(func(m *module) framework.ProcessClock { return m })),
	)
}

// calibration is the least time over which the counter's rate is measured. It gives a few parts in a million.
const calibration = 20 * time.Millisecond

type module struct {
	start sample
	rate  func() uint64
	// location is the host's zone, which stands in for the console's setting.
	location *time.Location
}

// sample is the counter and the monotonic clock at one moment.
type sample struct {
	ticks uint64
	time  time.Duration
}

// takeSample keeps the try that was disturbed least.
func takeSample() (best sample) {
	narrowest := uint64(math.MaxUint64)
	for range 8 {
		before, now, after := uint64(C.clock_leaf_ticks()), abi.ClockMonotonic.Now(), uint64(C.clock_leaf_ticks())
		if width := after - before; width < narrowest {
			narrowest, best = width, sample{before + width/2, now}
		}
	}
	return best
}

func newModule(framework.Host) (*module, error) {
	m := &module{start: takeSample(), location: time.Local}
	m.rate = sync.OnceValue(m.measureRate)
	settings := &C.clock_settings
	settings.start_ticks, settings.start_nanoseconds = C.uint64_t(m.start.ticks), C.int64_t(m.start.time)
	for id := range settings.host_clock {
		settings.host_clock[id] = -1
		if host, ok := abi.ClockID(id).Host(); ok {
			settings.host_clock[id] = C.int32_t(host)
		}
	}
	return m, nil
}

func (m *module) uptime() time.Duration { return abi.ClockMonotonic.Now() - m.start.time }

func (m *module) ProcessTime() framework.ProcessTime {
	return framework.ProcessTime{Microseconds: uint64(m.uptime().Microseconds()), Ticks: uint64(C.clock_leaf_process_ticks())}
}

// measureRate gives the host's rate and not the console's 1.6 GHz, because titles also execute rdtsc themselves.
func (m *module) measureRate() uint64 {
	time.Sleep(calibration - m.uptime())
	now := takeSample()
	return uint64(float64(now.ticks-m.start.ticks) / (now.time - m.start.time).Seconds())
}

func (m *module) tickRate(*framework.Thread) uint64 { return m.rate() }

// now returns a clock's reading and its step, which is 0 if there is no such clock.
func (m *module) now(id abi.ClockID) (reading, step time.Duration) {
	switch _, onHost := id.Host(); {
	case onHost:
		return id.Now(), time.Nanosecond
	case id == abi.ClockSecond:
		return abi.ClockRealtime.Now().Truncate(time.Second), time.Second
	case id == abi.ClockProcessTime:
		return m.uptime(), time.Nanosecond
	}
	return 0, 0
}

func (m *module) read(t *framework.Thread, id abi.ClockID, out framework.Ptr[abi.Timespec]) framework.Errno {
	reading, step := m.now(id)
	if step == 0 {
		return framework.EINVAL
	}
	return abi.Store(t, out, abi.TimespecOf(reading))
}

func (m *module) resolution(t *framework.Thread, id abi.ClockID, out framework.Ptr[abi.Timespec]) framework.Errno {
	_, step := m.now(id)
	if step == 0 {
		return framework.EINVAL
	}
	return abi.StoreOptional(t, out, abi.TimespecOf(step))
}

func (*module) timeOfDay(t *framework.Thread, out framework.Ptr[abi.Timeval]) framework.Errno {
	return abi.StoreOptional(t, out, abi.TimevalOf(abi.ClockRealtime.Now()))
}

func (m *module) timeOfDayAndZone(t *framework.Thread, out framework.Ptr[abi.Timeval], zone framework.Ptr[timezone]) framework.Errno {
	if zone == 0 {
		return m.timeOfDay(t, out)
	}
	return cmp.Or(m.timeOfDay(t, out), m.zone(t, zone))
}
