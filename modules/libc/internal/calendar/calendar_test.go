package calendar_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/caliban-hle/caliban/modules/libc/internal/calendar"
	"github.com/caliban-hle/caliban/modules/libc/internal/glibc"
)

func TestFormatMatchesGlibc(t *testing.T) {
	const format = "%a %A %b %B %c %C %d %D %e %F %g %G %h %H %I %j %m %M %n %p %r %R %S %t %T %u %U %V %w %W %x %X %y %Y %z %% %Ey %Od"
	r := rand.New(rand.NewPCG(5, 5))
	for range 2000 {
		seconds := r.Int64N(1<<34) - 1<<32
		tm, _ := calendar.FromUnix(seconds, time.UTC)
		if got, want := string(tm.Append(nil, format, time.UTC)), glibc.Strftime(format, seconds); got != want {
			t.Fatalf("at %d:\n got %q\nwant %q", seconds, got, want)
		}
		if back := tm.Unix(time.UTC); back != seconds {
			t.Fatalf("%d came back as %d", seconds, back)
		}
	}
	if tm, ok := calendar.FromUnix(math.MaxInt64, time.UTC); ok {
		t.Errorf("the last second has a year: %+v", tm)
	}
}

// The times are from "TZ=Europe/Berlin date -d '2021-07-01 12:00 CEST' +%s" and the like.
func TestSummerTime(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for isDST, want := range map[int32]int64{-1: 1625133600, 1: 1625133600, 0: 1625137200} {
		if got := (calendar.Tm{Year: 121, Month: 5, Day: 31, Hour: 12, IsDST: isDST}).Unix(berlin); got != want {
			t.Errorf("noon on June 31 with tm_isdst %d = %d, want %d", isDST, got, want)
		}
	}
	tm, _ := calendar.FromUnix(1625133600, berlin)
	if got, want := string(tm.Append(nil, "%F %R %z %Z %k", berlin)), "2021-07-01 12:00 +0200 CEST %k"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
