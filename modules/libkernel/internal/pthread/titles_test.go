package pthread_test

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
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
	title, baseline := guesttest.Build(b, source), filepath.Join(b.TempDir(), "lockcost")
	if out, err := exec.Command("cc", "-O2", "-fno-builtin", source, "-o", baseline, "-lpthread").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	for b.Loop() {
		out, err := exec.Command(baseline).Output()
		if err != nil {
			b.Fatal(err)
		}
		linux := costs(string(out))
		for name, cost := range costs(e2e.Run(b, "run", title, "--headless").WantStatus(0).Stdout) {
			b.ReportMetric(cost/linux[name], name+"/linux")
		}
	}
}

func costs(output string) map[string]float64 {
	byName := map[string]float64{}
	for line := range strings.Lines(output) {
		name, figure, _ := strings.Cut(strings.TrimSpace(line), " ")
		byName[name], _ = strconv.ParseFloat(figure, 64)
	}
	return byName
}
