// Package calendar converts and formats broken-down times in the C locale.
package calendar

import (
	"fmt"
	"math"
	"time"
)

// Tm is the console's struct tm. It lacks the tm_gmtoff and tm_zone that
// FreeBSD's has, so it is a prefix of that one.
type Tm struct {
	Second, Minute, Hour int32
	Day                  int32 // from 1
	Month                int32 // from 0
	Year                 int32 // since 1900
	Weekday              int32 // since Sunday
	YearDay              int32 // from 0
	IsDST                int32 // negative if unknown
}

const baseYear = 1900

// FromUnix breaks a time down. It fails if the year does not fit.
func FromUnix(seconds int64, zone *time.Location) (Tm, bool) {
	const limit = 1 << 57 // beyond every year that fits, and within what time.Time holds
	t := time.Unix(max(min(seconds, limit), -limit), 0).In(zone)
	year := t.Year() - baseYear
	tm := Tm{
		Second: int32(t.Second()), Minute: int32(t.Minute()), Hour: int32(t.Hour()),
		Day: int32(t.Day()), Month: int32(t.Month() - 1), Year: int32(year),
		Weekday: int32(t.Weekday()), YearDay: int32(t.YearDay() - 1),
	}
	if t.IsDST() {
		tm.IsDST = 1
	}
	return tm, math.MinInt32 <= year && year <= math.MaxInt32
}

func (tm Tm) date(zone *time.Location) time.Time {
	return time.Date(int(tm.Year)+baseYear, time.Month(tm.Month)+1, int(tm.Day),
		int(tm.Hour), int(tm.Minute), int(tm.Second), 0, zone)
}

// zone returns the name and offset that apply to tm. IsDST, where it is known,
// chooses between the zone's summer and standard time.
func (tm Tm) zone(zone *time.Location) (name string, offset int) {
	t := tm.date(zone)
	if tm.IsDST >= 0 {
		for _, months := range []int{0, -3, 3, -6, 6} {
			if near := t.AddDate(0, months, 0); near.IsDST() == (tm.IsDST > 0) {
				return near.Zone()
			}
		}
	}
	return t.Zone()
}

// Unix returns the time that tm stands for. Its fields may be out of range.
func (tm Tm) Unix(zone *time.Location) int64 {
	_, offset := tm.zone(zone)
	return tm.date(time.UTC).Unix() - int64(offset)
}

// composites are the conversions that stand for others.
var composites = map[byte]string{
	'c': "%a %b %e %H:%M:%S %Y", 'D': "%m/%d/%y", 'F': "%Y-%m-%d", 'h': "%b", 'n': "\n", 'r': "%I:%M:%S %p",
	'R': "%H:%M", 't': "\t", 'T': "%H:%M:%S", 'x': "%m/%d/%y", 'X': "%H:%M:%S", '%': "%",
}

// Append appends tm as strftime formats it. A conversion outside C99's is copied, as on the console.
func (tm Tm) Append(dst []byte, format string, zone *time.Location) []byte {
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i+1 == len(format) {
			dst = append(dst, format[i])
			continue
		}
		i++
		if (format[i] == 'E' || format[i] == 'O') && i+1 < len(format) {
			i++ // the C locale has no alternative forms
		}
		if composite, ok := composites[format[i]]; ok {
			dst = tm.Append(dst, composite, zone)
		} else {
			dst = append(dst, tm.convert(format[i], zone)...)
		}
	}
	return dst
}

func (tm Tm) convert(verb byte, zone *time.Location) string {
	year := int(tm.Year) + baseYear
	weekday := max(tm.Weekday, 0) % 7
	month := time.Month(max(tm.Month, 0)%12 + 1)
	isoYear, isoWeek := time.Date(year, time.January, int(tm.YearDay)+1, 0, 0, 0, 0, time.UTC).ISOWeek()
	switch verb {
	case 'a':
		return time.Weekday(weekday).String()[:3]
	case 'A':
		return time.Weekday(weekday).String()
	case 'b':
		return month.String()[:3]
	case 'B':
		return month.String()
	case 'C':
		return digits(year/100, 2)
	case 'd':
		return digits(tm.Day, 2)
	case 'e':
		return fmt.Sprintf("%2d", max(tm.Day, 0)%100)
	case 'g':
		return digits(isoYear, 2)
	case 'G':
		return digits(isoYear, 4)
	case 'H':
		return digits(tm.Hour, 2)
	case 'I':
		return digits((tm.Hour+11)%12+1, 2)
	case 'j':
		return digits(tm.YearDay+1, 3)
	case 'm':
		return digits(tm.Month+1, 2)
	case 'M':
		return digits(tm.Minute, 2)
	case 'p':
		if tm.Hour < 12 {
			return "AM"
		}
		return "PM"
	case 'S':
		return digits(tm.Second, 2)
	case 'u':
		return digits((weekday+6)%7+1, 1)
	case 'U':
		return digits((tm.YearDay+7-weekday)/7, 2)
	case 'V':
		return digits(isoWeek, 2)
	case 'w':
		return digits(tm.Weekday, 1)
	case 'W':
		return digits((tm.YearDay+7-(weekday+6)%7)/7, 2)
	case 'y':
		return digits(year, 2)
	case 'Y':
		return digits(year, 4)
	case 'z':
		_, offset := tm.zone(zone)
		return time.Time{}.In(time.FixedZone("", offset)).Format("-0700")
	case 'Z':
		name, _ := tm.zone(zone)
		return name
	}
	return string([]byte{'%', verb})
}

// digits gives the last width digits of n, and zeros for a negative one, as the console does.
func digits[T int | int32](n T, width int) string {
	text := fmt.Sprintf("%0*d", width, max(n, 0))
	return text[len(text)-width:]
}
