package pthread_test

import (
	"testing"

	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/internal/e2e"
)

// A report counts calls, which takes each through Go. So the second run shows that the handlers need no leaves.
func TestTitles(t *testing.T) {
	for _, title := range []string{"threads", "locks", "signals"} {
		for _, names := range []string{"POSIX", "SCE"} {
			t.Run(title+"/"+names, func(t *testing.T) {
				dir := guesttest.Build(t, "testdata/"+title+".c", guesttest.Flags("-D"+names))
				for _, flags := range [][]string{nil, {"--report", "report.json"}} {
					e2e.Run(t, append([]string{"run", dir, "--headless", "--timeout", "60s"}, flags...)...).WantStatus(0).WantStdout(" 0 failed")
				}
			})
		}
	}
}

func TestUnhandledSignalIsACrash(t *testing.T) {
	dir := guesttest.Build(t, guesttest.Source(t, "raise.c", "int raise(int); int main(void) { return raise(15); }"))
	e2e.Run(t, "run", dir, "--headless").WantStatus(126).WantStderr("signal 15")
}

// BenchmarkLocks reports each cost as a ratio to that of the same program built for Linux.
func BenchmarkLocks(b *testing.B) {
	const source = "testdata/lockcost.c"
	e2e.CompareWithLinux(b, guesttest.Build(b, source), "cc", "-O2", "-fno-builtin", source, "-lpthread")
}
