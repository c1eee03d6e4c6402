package libc

import (
	"testing"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/modules/libc/internal/calendar"
)

// The zone is set before any goroutine can read it.
func init() { time.Local = time.FixedZone("JST", 9*60*60) }

// stoppedClock stands at 2001-09-09 01:46:40 UTC, a Sunday.
type stoppedClock struct{}

func (stoppedClock) Now() time.Time        { return time.Unix(1e9, 0) }
func (stoppedClock) Uptime() time.Duration { return 3 * time.Second }

func TestTime(t *testing.T) {
	g := newGuest(t, moduletest.With[framework.Clock](stoppedClock{}))
	now := g.Alloc(8)
	g.returns(1e9, "time", now)
	g.returns(3e6, "clock")
	equal(t, g.Call("difftime", 1, 3).Float64(), -2)

	utc := calendar.Tm{Second: 40, Minute: 46, Hour: 1, Day: 9, Month: 8, Year: 101, YearDay: 251}
	local := utc
	local.Hour = 10
	tm := g.Alloc(36)
	for name, want := range map[string]calendar.Tm{"gmtime": utc, "localtime": local} {
		equal(t, get[calendar.Tm](g, g.Call(name, now).Addr()), want)
		equal(t, get[calendar.Tm](g, g.Call(name+"_s", now, tm).Addr()), want)
		g.fails(0, framework.EOVERFLOW, name, moduletest.In[int64](g.Module, 1<<62))
	}
	long := get[longTm](g, g.Call("localtime", now).Addr())
	equal(t, long.Offset, 9*60*60)
	g.holds(addr(long.Zone), "JST")

	moduletest.Set(g.Module, tmPointer(tm), calendar.Tm{Second: 100, Minute: 45, Hour: 10, Day: 40, Month: 7, Year: 101, IsDST: -1})
	g.returns(1e9, "mktime", tm)
	equal(t, get[calendar.Tm](g, tm), local)
	g.gives("Sun Sep  9 10:46:40 2001\n", "asctime", tm)
	g.gives("Sun Sep  9 10:46:40 2001\n", "ctime", now)
	buffer := g.Alloc(12)
	g.returns(0, "strftime", buffer, 11, "%R %z", tm)
	g.returns(11, "strftime", buffer, 12, "%R %z", tm)
	g.holds(buffer, "10:46 +0900")
	g.returns(5, "wcsftime", buffer, 6, wideBytes("%Y年"), tm)
	g.holdsWide(buffer, "2001年")
}
