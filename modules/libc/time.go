package libc

import (
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libc/internal/calendar"
	"github.com/caliban-hle/caliban/modules/libc/internal/wide"
)

// The local zone is the host's, as a console's is its owner's.
var timeExports = []export{
	framework.Func1("time", (*libc).time, full),
	// The console's CLOCKS_PER_SEC is a million.
	framework.Func0("clock", func(c *libc, _ *thread) int64 { return c.clock.Uptime().Microseconds() },
		framework.Partial("it counts the time since the start, not processor time")),
	framework.Func2("difftime", func(_ *libc, _ *thread, end, start int64) float64 { return float64(end) - float64(start) }, full),
	framework.Func1("gmtime", func(c *libc, t *thread, at timePointer) tmPointer { return c.staticTm(t, at, time.UTC) }, full),
	framework.Func1("localtime", (*libc).localtime, full),
	framework.Func2("gmtime_s", func(_ *libc, t *thread, at timePointer, out tmPointer) tmPointer {
		return storeTm(t, at, out, time.UTC)
	}, full),
	framework.Func2("localtime_s", func(_ *libc, t *thread, at timePointer, out tmPointer) tmPointer {
		return storeTm(t, at, out, time.Local)
	}, full),
	framework.Func1("mktime", (*libc).mktime, full),
	framework.Func1("asctime", (*libc).asctime, full),
	framework.Func1("ctime", func(c *libc, t *thread, at timePointer) cString { return c.asctime(t, c.localtime(t, at)) }, full),
	framework.Func4("strftime", (*libc).strftime, full),
	framework.Func4("wcsftime", (*libc).wcsftime, full),
}

type (
	timePointer = framework.Ptr[int64]
	tmPointer   = framework.Ptr[calendar.Tm]
)

func (c *libc) time(t *thread, out timePointer) int64 {
	now := c.clock.Now().Unix()
	if out != 0 {
		out.Set(t, now)
	}
	return now
}

func storeTm(t *thread, at timePointer, out tmPointer, zone *time.Location) tmPointer {
	if at == 0 || out == 0 {
		return fail(t, framework.EINVAL, tmPointer(0))
	}
	tm, ok := calendar.FromUnix(at.Get(t), zone)
	if !ok {
		return fail(t, framework.EOVERFLOW, tmPointer(0))
	}
	out.Set(t, tm)
	return out
}

// staticTm also fills in the fields that only FreeBSD's header has, since homebrew may read them.
func (c *libc) staticTm(t *thread, at timePointer, zone *time.Location) tmPointer {
	tm := &c.globals.tm
	result := storeTm(t, at, tmPointer(addressOf(tm)), zone)
	if result != 0 {
		name, offset := time.Unix(at.Get(t), 0).In(zone).Zone()
		tm.Offset, tm.Zone = int64(offset), c.constant(t, name)
	}
	return result
}

func (c *libc) localtime(t *thread, at timePointer) tmPointer { return c.staticTm(t, at, time.Local) }

func (*libc) mktime(t *thread, p tmPointer) int64 {
	seconds := p.Get(t).Unix(time.Local)
	tm, ok := calendar.FromUnix(seconds, time.Local)
	if !ok {
		return fail(t, framework.EOVERFLOW, int64(-1))
	}
	p.Set(t, tm)
	return seconds
}

func (c *libc) asctime(t *thread, p tmPointer) cString {
	if p == 0 {
		return 0
	}
	out := addressOf(&c.globals.ctime)
	storeString(t, out, p.Get(t).Append(nil, "%c\n", time.Local))
	return cString(out)
}

// storeIfRoom returns the length of s, or 0 if it and a terminator do not fit.
func storeIfRoom[T character](t *thread, to addr, size uint64, s []T) uint64 {
	if uint64(len(s)) >= size {
		return 0
	}
	storeString(t, to, s)
	return uint64(len(s))
}

func (*libc) strftime(t *thread, to addr, size uint64, format cString, p tmPointer) uint64 {
	return storeIfRoom(t, to, size, p.Get(t).Append(nil, format.Get(t), time.Local))
}

func (*libc) wcsftime(t *thread, to addr, size uint64, format wideString, p tmPointer) uint64 {
	s, _ := wide.DecodeAll(p.Get(t).Append(nil, string(format.Bytes(t)), time.Local))
	return storeIfRoom(t, to, size, s)
}
