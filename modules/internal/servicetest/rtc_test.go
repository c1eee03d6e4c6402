package servicetest

import (
	"testing"
	"time"
	_ "time/tzdata"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	_ "github.com/caliban-hle/caliban/modules/random"
	_ "github.com/caliban-hle/caliban/modules/rtc"
)

// A date is year, month, day, hour, minute, second, and the two halves of the microsecond.
type date [8]uint16

const (
	epoch      uint64 = 62135596800000000
	y2k        uint64 = 0xe01d003a63a000
	rtcPointer        = 0x80b50002
	rtcValue          = 0x80b50003
	rtcYear           = 0x80b50008
	rtcMonth          = 0x80b50009
	rtcDay            = 0x80b5000a
)

type fixedClock time.Time

func (c fixedClock) Now() time.Time      { return time.Time(c) }
func (fixedClock) Uptime() time.Duration { return 0 }

// These are the 60 results that the prosper project recorded on a console (console_oracle/rtc.golden.tsv).
func TestRtcConsoleRecording(t *testing.T) {
	c := open(t, "libSceRtc")
	c.is(1e6, "GetTickResolution")
	for year, want := range map[int]uint32{2000: 1, 1900: 0, 2024: 1, 2023: 0, 0: rtcYear, 10000: 1, -4: rtcYear} {
		c.is(want, "IsLeapYear", year)
	}
	for at, want := range map[[2]int]uint32{{2024, 2}: 29, {2023, 2}: 28, {1900, 2}: 28, {2000, 2}: 29, {2024, 12}: 31, {2024, 4}: 30,
		{2024, 0}: rtcMonth, {2024, 13}: rtcMonth, {0, 1}: rtcYear} {
		c.is(want, "GetDaysInMonth", at[0], at[1])
	}
	for at, want := range map[[3]int]uint32{{2024, 2, 29}: 4, {1970, 1, 1}: 4, {2000, 1, 1}: 6, {1, 1, 1}: 1, {2024, 2, 30}: rtcDay, {2024, 13, 1}: rtcMonth} {
		c.is(want, "GetDayOfWeek", at[0], at[1], at[2])
	}
	leapDay := date{2024, 2, 29, 12, 30, 15}
	for d, want := range map[date]uint32{leapDay: 0, {2023, 2, 29, 12, 30, 15}: rtcDay, {2024, 13, 29, 12, 30, 15}: rtcMonth,
		{2024, 2, 29, 24, 30, 15}: 0x80b5000b, {2024, 2, 29, 12, 30, 15, 0x4240, 0xf}: 0x80b5000e, {}: rtcYear} {
		c.is(want, "CheckValid", in(c, d))
	}
	c.is(rtcPointer, "CheckValid", nil)

	for _, sum := range []struct {
		unit string
		from uint64
		n    int64
		want uint64
	}{
		{"Days", epoch, 1, 0xdcc0131d032000}, {"Days", epoch, -1, 0xdcbfeae1546000}, {"Days", epoch, 0, epoch},
		{"Days", epoch, 365, 0xdcdcad8b3fa000}, {"Days", epoch, 1e6, 0x20fb4569bc3c000},
		{"Days", 9223372036854775000, 1e6, 0x8132f4579c97fcd8}, {"Days", epoch, 1<<32 + 1, 0xdcc0131d032000},
		{"Hours", epoch, 1<<32 + 1, 0xdcbfffd5bf6400}, {"Minutes", epoch, 90, 0xdcc00041093600}, {"Minutes", epoch, -1, 0xdcbffefb983900},
		{"Months", 63084873600000000, 1, 0xe021a31b06c000},
	} {
		gives(c, sum.want, "TickAdd"+sum.unit, out, in(c, sum.from), sum.n)
	}
	kept := c.Alloc(8)
	c.is(rtcPointer, "TickAddDays", nil, in(c, epoch), 1)
	c.is(rtcPointer, "TickAddDays", kept, nil, 1)

	for pair, want := range map[[2]uint64]uint32{{100, 100}: 0, {100, 200}: minusOne, {200, 100}: 1, {1 << 63, 100}: 1} {
		c.is(want, "CompareTick", in(c, pair[0]), in(c, pair[1]))
	}
	c.is(rtcPointer, "CompareTick", nil, in(c, epoch))
	c.is(rtcPointer, "CompareTick", in(c, epoch), nil)
	c.is(rtcPointer, "CompareTick", nil, nil)

	gives[uint64](c, 0xe2d2836b0a63c0, "GetTick", in(c, leapDay))
	gives(c, epoch, "GetTick", in(c, date{1970, 1, 1}))
	gives(c, date{1970, 1, 1}, "SetTick", out, in(c, epoch))
	get[uint64](c, "GetCurrentTick")

	for suffix, want := range map[string]uint64{"Z": y2k, "+05:00": 0xe01cfc09816c00, "-03:30": 0xe01d0329685e00, ".123456Z": y2k + 123456} {
		gives(c, want, "ParseRFC3339", out, "2000-01-01T00:00:00"+suffix)
	}
	c.is(0x80b50007, "ParseRFC3339", kept, "2000-01-01T00:00:00")
	c.is(rtcMonth, "ParseRFC3339", kept, "2000-13-01T00:00:00Z")
	c.holds(kept, poison(8))
}

func TestRtcClockAndZones(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	c := open(t, "libSceRtc", mt.With[fw.Clock](fixedClock(time.Date(2000, 1, 1, 1, 0, 0, 5000, berlin))))
	gives(c, y2k+5, "GetCurrentTick")
	gives(c, y2k+5, "GetCurrentNetworkTick")
	gives(c, date{1999, 12, 31, 22, 30, 0, 5}, "GetCurrentClock", out, -90)
	gives(c, date{2000, 1, 1, 1, 0, 0, 5}, "GetCurrentClockLocalTime")

	// Summer time began at 01:00 UTC.
	for utc, local := range map[date]date{{2024, 3, 31, 0, 30}: {2024, 3, 31, 1, 30}, {2024, 3, 31, 1, 30}: {2024, 3, 31, 3, 30}} {
		utc, local := get[uint64](c, "GetTick", in(c, utc)), get[uint64](c, "GetTick", in(c, local))
		gives(c, local, "ConvertUtcToLocalTime", in(c, utc))
		gives(c, utc, "ConvertLocalTimeToUtc", in(c, local))
	}
	for minutes, want := range map[int]string{0: "2000-01-01T00:00:00.00Z", -210: "1999-12-31T20:30:00.00-03:30"} {
		text := c.Alloc(32)
		c.ok("FormatRFC3339", text, nil, minutes)
		c.holds(text, want, 1, poison(1))
	}
}

func TestRtcOtherEpochsAndUnits(t *testing.T) {
	c := open(t, "libSceRtc")
	gives[int64](c, 1234567890, "GetTime_t", in(c, date{2009, 2, 13, 23, 31, 30}))
	gives(c, date{2009, 2, 13, 23, 31, 30}, "SetTime_t", out, 1234567890)
	gives[uint64](c, 116444736000000000, "GetWin32FileTime", in(c, date{1970, 1, 1}))
	gives(c, date{1970, 1, 1, 0, 0, 0, 1}, "SetWin32FileTime", out, 116444736000000019)
	gives[uint32](c, 0x3a4dbbef, "GetDosTime", in(c, date{2009, 2, 13, 23, 31, 31}))
	gives(c, date{2009, 2, 13, 23, 31, 30}, "SetDosTime", out, 0x3a4dbbef)
	c.is(rtcValue, "SetTime_t", c.Alloc(16), -1)
	c.is(rtcValue, "SetTick", c.Alloc(16), in[uint64](c, 1<<63))
	gives(c, date{9999, 12, 31, 23, 59, 59}, "SetTime_t", out, 253402300799)
	c.is(rtcValue, "SetTime_t", c.Alloc(16), 253402300800)
	for unit, size := range map[string]uint64{"Ticks": 1, "Microseconds": 1, "Seconds": 1e6, "Weeks": 604800e6, "Years": 365 * 86400e6} {
		gives(c, epoch-size, "TickAdd"+unit, out, in(c, epoch), -1)
	}
	c.is(rtcValue, "TickAddYears", c.Alloc(8), in(c, epoch), -1970)
	c.is(rtcPointer, "GetTick", mt.Unmapped, c.Alloc(8))
}

func TestRandom(t *testing.T) {
	c := open(t, "libSceRandom")
	first, second := get[[8]uint64](c, "GetRandomNumber", out, 64), get[[8]uint64](c, "GetRandomNumber", out, 64)
	for i := range first {
		if first[i] == second[i] {
			t.Errorf("word %d was %#x twice", i, first[i])
		}
	}
	c.is(0x817c0016, "GetRandomNumber", c.Alloc(65), 65)
	c.is(0x817c0016, "GetRandomNumber", nil, 1)
}
