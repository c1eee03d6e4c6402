package e2e

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// CompareWithLinux runs a title in turns with the program that a compiler's command line builds.
// Both print lines of a name and a time. It reports the ratio of their best times.
func CompareWithLinux(b *testing.B, title string, compile ...string) {
	baseline := filepath.Join(b.TempDir(), "baseline")
	if out, err := exec.Command(compile[0], append(compile[1:], "-o", baseline)...).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	Binary(b)
	linux, ours := bestTimes{}, bestTimes{}
	for b.Loop() {
		for range 3 {
			out, err := exec.Command(baseline).Output()
			if err != nil {
				b.Fatal(err)
			}
			linux.add(string(out))
			ours.add(Run(b, "run", title, "--headless").WantStatus(0).Stdout)
		}
	}
	b.ReportMetric(0, "ns/op")
	for name, time := range linux {
		b.ReportMetric(ours[name]/time, name+"/linux")
	}
}

type bestTimes map[string]float64

func (best bestTimes) add(output string) {
	for line := range strings.Lines(output) {
		name, figure, _ := strings.Cut(strings.TrimSpace(line), " ")
		if time, err := strconv.ParseFloat(figure, 64); err == nil && (best[name] == 0 || time < best[name]) {
			best[name] = time
		}
	}
}
