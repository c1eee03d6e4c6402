package e2e

import (
	"syscall"
	"testing"

	"github.com/caliban-hle/caliban/guest/guesttest"
)

// BenchmarkHello times a whole run. It comes first, because Linux counts the parent's memory at the fork in a child's peak.
func BenchmarkHello(b *testing.B) {
	u, peak := NewUser(b), int64(0)
	Binary(b)
	for b.Loop() {
		cmd := u.Command("run", Title("hello"))
		if err := cmd.Run(); cmd.ProcessState == nil || !cmd.ProcessState.Exited() || cmd.ProcessState.ExitCode() >= 124 {
			b.Fatal(err)
		}
		peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	b.ReportMetric(float64(peak)*1024/1e6, "peak-MB")
}

func BenchmarkCallcost(b *testing.B) {
	CompareWithLinux(b, Title("callcost"), "cc", "-O2", "-fno-builtin", Root("guest", "titles", "src", "callcost.c"), "-lpthread")
}

// BenchmarkCompute builds both programs with the same compiler and code generation. For the console,
// clang always loads the thread pointer before it reaches a thread-local.
func BenchmarkCompute(b *testing.B) {
	const source, alignment = "testdata/compute.c", "-falign-functions=64"
	CompareWithLinux(b, guesttest.Build(b, source, guesttest.Flags(alignment)),
		"clang-19", "-O2", "-march=x86-64", "-fno-builtin", "-fno-omit-frame-pointer", "-mno-tls-direct-seg-refs", alignment, source)
}
