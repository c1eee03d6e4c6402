// Package rtc is libSceRtc: the calendar and the time of day. Local time is the host's.
package rtc

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"time"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func init() {
	full := fw.Full
	fw.Register("libSceRtc", construct,
		fw.Stub[*module]("sceRtcInit", 0, "the library works without it"),
		fw.Stub[*module]("sceRtcEnd", 0, "the library works without it"),
		fw.Func1("sceRtcGetCurrentTick", (*module).currentTick, full),
		fw.Func1("sceRtcGetCurrentNetworkTick", (*module).currentTick, fw.Partial("it is the host's clock, as if the console had once been online")),
		fw.Func2("sceRtcGetCurrentClock", (*module).currentClock, full),
		fw.Func1("sceRtcGetCurrentClockLocalTime", (*module).currentLocalClock, full),
		fw.Func2("sceRtcConvertUtcToLocalTime", (*module).toLocal, full),
		fw.Func2("sceRtcConvertLocalTimeToUtc", (*module).toUTC, full),

		fw.Func0("sceRtcGetTickResolution", func(*module, *fw.Thread) uint32 { return uint32(second) }, full),
		fw.Func1("sceRtcIsLeapYear", (*module).isLeapYear, full),
		fw.Func2("sceRtcGetDaysInMonth", (*module).daysInMonth, full),
		fw.Func3("sceRtcGetDayOfWeek", (*module).dayOfWeek, full),
		fw.Func1("sceRtcCheckValid", (*module).checkValid, full),

		fw.Func2("sceRtcGetTick", reader(func(k tick) tick { return k }), full),
		fw.Func2("sceRtcGetTime_t", reader(func(k tick) tick { return (max(k, unixEpoch) - unixEpoch) / second }), full),
		fw.Func2("sceRtcGetWin32FileTime", reader(func(k tick) tick { return (max(k, win32Epoch) - win32Epoch) * 10 }), full),
		fw.Func2("sceRtcGetDosTime", (*module).getDOSTime, full),
		fw.Func2("sceRtcSetDosTime", (*module).setDOSTime, full),
		fw.Func2("sceRtcSetTick", (*module).setTick, full),
		fw.Func2("sceRtcSetTime_t", (*module).setUnixTime, full),
		fw.Func2("sceRtcSetWin32FileTime", (*module).setWin32Time, full),

		fw.Func2("sceRtcCompareTick", (*module).compare, full),
		fw.Func3("sceRtcTickAddTicks", adder[int64](microsecond), full),
		fw.Func3("sceRtcTickAddMicroseconds", adder[int64](microsecond), full),
		fw.Func3("sceRtcTickAddSeconds", adder[int64](second), full),
		fw.Func3("sceRtcTickAddMinutes", adder[int64](minute), full),
		fw.Func3("sceRtcTickAddHours", adder[int32](hour), full),
		fw.Func3("sceRtcTickAddDays", adder[int32](day), full),
		fw.Func3("sceRtcTickAddWeeks", adder[int32](week), full),
		fw.Func3("sceRtcTickAddMonths", monthAdder(1), full),
		fw.Func3("sceRtcTickAddYears", monthAdder(12), full),

		fw.Func2("sceRtcParseRFC3339", (*module).parse, full),
		fw.Func3("sceRtcFormatRFC3339", (*module).format, fw.Partial("the two digits of its fraction are KytyPS5's; no recording confirms them")),
	)
}

type module struct{ clock fw.Clock }

func construct(h fw.Host) (*module, error) {
	clock, err := fw.Need[fw.Clock](h)
	return &module{clock}, err
}

// convert stores a function of an input, and leaves the output alone if that fails.
func convert[In, Out any](t *fw.Thread, in fw.Ptr[In], out fw.Ptr[Out], f func(In) (Out, status)) status {
	value, readable := in.Load(t)
	if !readable || out == 0 {
		return errInvalidPointer
	}
	result, s := f(value)
	if s != 0 {
		return s
	}
	return kit.Store(t, out, result, errInvalidPointer)
}

func storeDate(t *fw.Thread, out fw.Ptr[dateTime], k tick, badPointer status) status {
	d, s := k.dateTime()
	if s != 0 {
		return s
	}
	return kit.Store(t, out, d, badPointer)
}

func (m *module) now() tick { return tickAt(m.clock.Now()) }

// offset is what local time is ahead by at a moment. A negative one wraps, as the sums do.
func (m *module) offset(utc tick) tick {
	_, seconds := utc.time().In(m.clock.Now().Location()).Zone()
	return tick(seconds) * second
}

func (m *module) currentTick(t *fw.Thread, out fw.Ptr[tick]) status {
	return kit.Store(t, out, m.now(), errNoOutput)
}

func (m *module) currentClock(t *fw.Thread, out fw.Ptr[dateTime], minutesEast int32) status {
	return storeDate(t, out, m.now()+tick(minutesEast)*minute, errNoOutput)
}

func (m *module) currentLocalClock(t *fw.Thread, out fw.Ptr[dateTime]) status {
	now := m.now()
	return storeDate(t, out, now+m.offset(now), errNoOutput)
}

func (m *module) toLocal(t *fw.Thread, in, out fw.Ptr[tick]) status {
	return convert(t, in, out, func(utc tick) (tick, status) { return utc + m.offset(utc), 0 })
}

func (m *module) toUTC(t *fw.Thread, in, out fw.Ptr[tick]) status {
	// The offset depends on the answer, so a first guess finds the right side of a change.
	return convert(t, in, out, func(local tick) (tick, status) { return local - m.offset(local-m.offset(local)), 0 })
}

func (*module) isLeapYear(_ *fw.Thread, year int32) status {
	return cmp.Or(checkDate(year, 1, 1), status(daysIn(year, 2)-28))
}

func (*module) daysInMonth(_ *fw.Thread, year, month int32) status {
	return cmp.Or(checkDate(year, month, 1), status(daysIn(year, month)))
}

func (*module) dayOfWeek(_ *fw.Thread, year, month, day int32) status {
	return cmp.Or(checkDate(year, month, day), status(date(year, month, day).Weekday()))
}

func (*module) checkValid(t *fw.Thread, in fw.Ptr[dateTime]) status {
	d, readable := in.Load(t)
	_, s := d.tick()
	return cmp.Or(kit.Unless(readable, errInvalidPointer), s)
}

// reader makes a handler that turns a date into a count of some unit since some epoch.
func reader(count func(tick) tick) func(*module, *fw.Thread, fw.Ptr[dateTime], fw.Ptr[uint64]) status {
	return func(_ *module, t *fw.Thread, in fw.Ptr[dateTime], out fw.Ptr[uint64]) status {
		return convert(t, in, out, func(d dateTime) (uint64, status) {
			k, s := d.tick()
			return uint64(count(k)), s
		})
	}
}

func (*module) setTick(t *fw.Thread, out fw.Ptr[dateTime], in fw.Ptr[tick]) status {
	return convert(t, in, out, tick.dateTime)
}

func (*module) setUnixTime(t *fw.Thread, out fw.Ptr[dateTime], seconds uint64) status {
	if seconds > math.MaxInt64/uint64(second) {
		return errInvalidValue
	}
	return storeDate(t, out, unixEpoch+tick(seconds)*second, errInvalidPointer)
}

func (*module) setWin32Time(t *fw.Thread, out fw.Ptr[dateTime], tenths uint64) status {
	return storeDate(t, out, win32Epoch+tick(tenths/10), errInvalidPointer)
}

// A DOS time counts years from 1980, and seconds in twos.
const dosEpoch = 1980

func (*module) getDOSTime(t *fw.Thread, in fw.Ptr[dateTime], out fw.Ptr[[2]uint16]) status {
	return convert(t, in, out, func(d dateTime) ([2]uint16, status) {
		_, s := d.tick()
		return [2]uint16{d.Hour<<11 | d.Minute<<5 | d.Second/2, (d.Year-dosEpoch)<<9 | d.Month<<5 | d.Day}, s
	})
}

func (*module) setDOSTime(t *fw.Thread, out fw.Ptr[dateTime], packed uint32) status {
	clock, date := uint16(packed), uint16(packed>>16)
	return kit.Store(t, out, dateTime{dosEpoch + date>>9, date >> 5 & 15, date & 31, clock >> 11, clock >> 5 & 63, clock & 31 * 2, 0}, errInvalidPointer)
}

func (*module) compare(t *fw.Thread, first, second fw.Ptr[tick]) status {
	a, hasFirst := first.Load(t)
	b, hasSecond := second.Load(t)
	return cmp.Or(kit.Unless(hasFirst && hasSecond, errInvalidPointer), status(cmp.Compare(a, b)))
}

func adder[N int32 | int64](unit tick) func(*module, *fw.Thread, fw.Ptr[tick], fw.Ptr[tick], N) status {
	return func(_ *module, t *fw.Thread, out, in fw.Ptr[tick], n N) status {
		return convert(t, in, out, func(k tick) (tick, status) { return k + tick(n)*unit, 0 })
	}
}

func monthAdder(months int64) func(*module, *fw.Thread, fw.Ptr[tick], fw.Ptr[tick], int32) status {
	return func(_ *module, t *fw.Thread, out, in fw.Ptr[tick], n int32) status {
		return convert(t, in, out, func(k tick) (tick, status) { return k.addMonths(int64(n) * months) })
	}
}

// The time package would refuse a bad field without saying which, and each has its own code.
var rfc3339 = regexp.MustCompile(`^(\d{4})-(\d\d)-(\d\d)[Tt](\d\d):(\d\d):(\d\d)(?:\.(\d+))?(?:[Zz]|([-+])(\d\d):(\d\d))$`)

func (*module) parse(t *fw.Thread, out fw.Ptr[tick], in fw.CString) status {
	text, readable := in.Load(t)
	if !readable || out == 0 {
		return errInvalidPointer
	}
	parts := rfc3339.FindStringSubmatch(text)
	if parts == nil {
		return errBadParse
	}
	field := func(i int) uint16 {
		n, _ := strconv.Atoi(parts[i])
		return uint16(n)
	}
	fraction, _ := strconv.Atoi((parts[7] + "000000")[:6])
	local, s := dateTime{field(1), field(2), field(3), field(4), field(5), field(6), uint32(fraction)}.tick()
	if s != 0 {
		return s
	}
	offset := tick(field(9))*hour + tick(field(10))*minute
	if parts[8] == "-" {
		offset = -offset
	}
	return kit.Store(t, out, local-offset, errInvalidPointer)
}

func (m *module) format(t *fw.Thread, out fw.Ptr[byte], in fw.Ptr[tick], minutesEast int32) status {
	utc, readable := in.Load(t)
	if in == 0 {
		utc, readable = m.now(), true
	}
	if !readable {
		return errInvalidPointer
	}
	if utc+tick(minutesEast)*minute >= endOfTime || minutesEast <= -24*60 || minutesEast >= 24*60 {
		return errInvalidValue
	}
	text := utc.time().In(time.FixedZone("", int(minutesEast)*60)).Format("2006-01-02T15:04:05.00Z07:00")
	return kit.StoreAll(t, out, []byte(text+"\x00"), errInvalidPointer)
}
