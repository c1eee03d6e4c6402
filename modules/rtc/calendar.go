package rtc

import (
	"cmp"
	"time"

	"github.com/caliban-hle/caliban/modules/internal/kit"
)

type status uint32

// A console's recording has all of these but the first, the third, and those for minutes and seconds, which are shadPS4's.
const (
	errNoOutput           status = 0x7ffef9fe
	errInvalidPointer     status = 0x80b50002
	errInvalidValue       status = 0x80b50003
	errBadParse           status = 0x80b50007
	errInvalidYear        status = 0x80b50008
	errInvalidMonth       status = 0x80b50009
	errInvalidDay         status = 0x80b5000a
	errInvalidHour        status = 0x80b5000b
	errInvalidMinute      status = 0x80b5000c
	errInvalidSecond      status = 0x80b5000d
	errInvalidMicrosecond status = 0x80b5000e
)

// A tick counts microseconds since the year 1 began.
type tick uint64

const (
	microsecond tick = 1
	second           = 1e6 * microsecond
	minute           = 60 * second
	hour             = 60 * minute
	day              = 24 * hour
	week             = 7 * day

	win32Epoch = 584388 * day // 1601
	unixEpoch  = tick(kit.UnixEpochTick)
	endOfTime  = 3652059 * day // the year 10000

	lastYear = 9999
)

func tickAt(at time.Time) tick { return tick(kit.Tick(at)) }

func (k tick) time() time.Time { return time.UnixMicro(int64(k - unixEpoch)).UTC() }

type dateTime struct {
	Year, Month, Day, Hour, Minute, Second uint16
	Microsecond                            uint32
}

func (k tick) dateTime() (dateTime, status) {
	if k >= endOfTime {
		return dateTime{}, errInvalidValue
	}
	at := k.time()
	return dateTime{uint16(at.Year()), uint16(at.Month()), uint16(at.Day()), uint16(at.Hour()), uint16(at.Minute()), uint16(at.Second()), uint32(k % second)}, 0
}

func (d dateTime) tick() (tick, status) {
	return tickAt(date(int32(d.Year), int32(d.Month), int32(d.Day))) +
			tick(d.Hour)*hour + tick(d.Minute)*minute + tick(d.Second)*second + tick(d.Microsecond),
		cmp.Or(
			kit.Unless(d.Year <= lastYear, errInvalidYear),
			checkDate(int32(d.Year), int32(d.Month), int32(d.Day)),
			kit.Unless(d.Hour < 24, errInvalidHour),
			kit.Unless(d.Minute < 60, errInvalidMinute),
			kit.Unless(d.Second < 60, errInvalidSecond),
			kit.Unless(tick(d.Microsecond) < second, errInvalidMicrosecond))
}

func date(year, month, day int32) time.Time {
	return time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
}

func daysIn(year, month int32) int32 { return int32(date(year, month+1, 0).Day()) }

func checkDate(year, month, day int32) status {
	return cmp.Or(
		kit.Unless(year >= 1, errInvalidYear),
		kit.Unless(month >= 1 && month <= 12, errInvalidMonth),
		kit.Unless(day >= 1 && day <= daysIn(year, month), errInvalidDay))
}

// addMonths keeps the day of the month, or takes the last if the new month is shorter.
func (k tick) addMonths(n int64) (tick, status) {
	d, s := k.dateTime()
	months := int64(d.Year)*12 + int64(d.Month) - 1 + n
	if s != 0 || months < 12 || months/12 > lastYear {
		return 0, errInvalidValue
	}
	d.Year, d.Month = uint16(months/12), uint16(months%12+1)
	d.Day = min(d.Day, uint16(daysIn(int32(d.Year), int32(d.Month))))
	return d.tick()
}
