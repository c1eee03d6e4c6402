package gputitles

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

var pacingFrames = flag.Int("pacing-frames", 600, "how many frames BenchmarkPacing plays; 18000 are five minutes")

// BenchmarkPacing plays the demo, and reports its hitches and how its memory grew in the last three quarters of the run.
func BenchmarkPacing(b *testing.B) {
	u := user(b)
	u.Timeout = time.Hour
	path := filepath.Join(u.Home, "report.json")
	cmd := u.Command("demo", "--headless", "--frames", fmt.Sprint(*pacingFrames), "--report", path)
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	var resident []float64
	for running := true; running; {
		select {
		case err := <-done:
			if running = false; err != nil {
				b.Fatal(err)
			}
		case <-time.After(time.Second):
			var total, pages float64
			text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", cmd.Process.Pid))
			if _, err := fmt.Sscan(string(text), &total, &pages); err == nil {
				resident = append(resident, pages*float64(os.Getpagesize())/1e6)
			}
		}
	}
	var report struct{ Pacing, Collector map[string]float64 }
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &report)
	}
	if err != nil || len(resident) < 4 {
		b.Fatalf("%v, with %d samples of memory", err, len(resident))
	}
	for _, figures := range []map[string]float64{report.Pacing, report.Collector} {
		for name, value := range figures {
			b.ReportMetric(value, name)
		}
	}
	// The last sample may fall in the exit.
	b.ReportMetric(resident[len(resident)/4], "early-MB")
	b.ReportMetric(resident[len(resident)-2], "late-MB")
}
