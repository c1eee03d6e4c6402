package clock

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
)

func TestTimeOfDay(t *testing.T) {
	m := mt.New(t, "libkernel")
	out := mt.Out[[2]int64](m)
	check := func(unit time.Duration, export string, args ...any) {
		t.Helper()
		before := time.Now().Truncate(unit)
		m.Returns(0, export, args...)
		value := mt.Get(m, out)
		if got := time.Unix(value[0], value[1]*int64(unit)); got.Before(before) || got.After(time.Now()) {
			t.Errorf("%s gave %v at %v", export, got, before)
		}
	}
	check(time.Nanosecond, "clock_gettime", 0, out)
	check(time.Nanosecond, "sceKernelClockGettime", 9, out)
	check(time.Second, "clock_gettime", 13, out)
	check(time.Microsecond, "gettimeofday", out, nil)
	check(time.Microsecond, "gettimeofday", out, mt.Out[timezone](m))
	check(time.Microsecond, "sceKernelGettimeofday", out)

	m.Returns(0x80020016, "sceKernelClockGettime", 3, out)
	m.Returns(0x80020016, "sceKernelClockGetres", 99, out)
	if got := m.Call("clock_gettime", 4, nil).Int32(); got != -1 || m.Errno() != framework.EFAULT {
		t.Errorf("a null time gave %d and %v", got, m.Errno())
	}
	m.Returns(0, "clock_getres", 13, out)
	if got := mt.Get(m, out); got != [2]int64{1, 0} {
		t.Errorf("the clock of seconds has steps of %v", got)
	}
}

// Each counter must advance, over a sleep, by no less than the sleep and no more than the time around it.
func TestCountersAgree(t *testing.T) {
	m := mt.New(t, "libkernel")
	rate := m.Call("sceKernelGetTscFrequency").Uint64()
	if other := m.Call("sceKernelGetProcessTimeCounterFrequency").Uint64(); other != rate {
		t.Errorf("the rates are %d and %d, but one on a console", rate, other)
	}
	const sleep, slack = 10 * time.Millisecond, 1.02
	for export, perSecond := range map[string]uint64{"sceKernelGetProcessTime": 1e6, "sceKernelGetProcessTimeCounter": rate, "sceKernelReadTsc": rate} {
		start, first := abi.ClockMonotonic.Now(), m.Call(export).Uint64()
		time.Sleep(sleep)
		seconds := float64(m.Call(export).Uint64()-first) / float64(perSecond)
		if outer := abi.ClockMonotonic.Now() - start; seconds*slack < sleep.Seconds() || seconds > outer.Seconds()*slack {
			t.Errorf("%s advanced %g s in %v", export, seconds, outer)
		}
	}
}

func TestZone(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Helsinki")
	if err != nil {
		t.Fatal(err)
	}
	m := mt.New(t, "libkernel")
	mt.Need[framework.ProcessClock](m).(*module).location = zone
	seconds, details, tz, daylight := mt.Out[int64](m), mt.Out[conversion](m), mt.Out[timezone](m), mt.Out[int32](m)
	// Summer time began there at 01:00 UTC on 30 March 2025.
	for utc, saving := range map[int64]int32{1743296399: 0, 1743296400: 3600} {
		m.Returns(0, "sceKernelConvertUtcToLocaltime", utc, seconds, details, daylight)
		local := mt.Get(m, seconds)
		if local != utc+7200+int64(saving) || mt.Get(m, details) != (conversion{utc, 7200, saving}) || mt.Get(m, daylight) != saving {
			t.Errorf("%d became %d, %+v", utc, local, mt.Get(m, details))
		}
		m.Returns(0, "sceKernelConvertLocaltimeToUtc", local, 0, seconds, tz, daylight)
		if got := mt.Get(m, seconds); got != utc {
			t.Errorf("%d came back as %d", utc, got)
		}
	}
	m.Returns(0, "sceKernelGettimezone", tz)
	if got := mt.Get(m, tz).MinutesWest; got != -120 {
		t.Errorf("the zone is %d minutes west", got)
	}
}
