package libc

import (
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/caliban-hle/caliban/modules/libc/internal/caller"
)

func processorTime(b *testing.B) time.Duration {
	var usage unix.Rusage
	if err := unix.Getrusage(unix.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// inParallel reports the processor time of one step, which stays level if the threads do not hinder each other.
func inParallel(b *testing.B, threads int, work func(worker int)) float64 {
	var group sync.WaitGroup
	b.ResetTimer()
	start := processorTime(b)
	for worker := range threads {
		group.Go(func() { work(worker) })
	}
	group.Wait()
	each := float64(processorTime(b)-start) / float64(threads*b.N)
	b.ReportMetric(each, "cpu-ns/pair")
	return each
}

// BenchmarkMalloc runs the same native loop of malloc and free on this allocator and on the host's.
func BenchmarkMalloc(b *testing.B) {
	for bursts, pattern := range []string{"steady", "bursts"} {
		for _, threads := range []int{1, 8} {
			var host float64
			b.Run(fmt.Sprintf("%s/threads=%d/host", pattern, threads), func(b *testing.B) {
				host = inParallel(b, threads, func(int) { caller.ChurnHost(b.N, bursts) })
			})
			b.Run(fmt.Sprintf("%s/threads=%d/guest", pattern, threads), func(b *testing.B) {
				g := newGuest(b)
				malloc, free := uint64(g.Address("malloc")), uint64(g.Address("free"))
				guest := inParallel(b, threads, func(worker int) {
					g.NewThread(fmt.Sprint(worker)).Do(func(t *thread) { t.Call(addr(caller.Churn), malloc, free, uint64(b.N), uint64(bursts)) })
				})
				b.ReportMetric(guest/host, "x-host")
			})
		}
	}
}

func BenchmarkSnprintf(b *testing.B) {
	g := newGuest(b)
	snprintf, buffer := g.Address("snprintf"), uint64(g.Alloc(64))
	format, text := uint64(g.Copy([]byte("%s: %5d %#x %.2f\x00"))), uint64(g.Copy([]byte("score\x00")))
	words, vectors := []uint64{buffer, 64, format, text, 1234, 0xbeef}, [][2]uint64{{math.Float64bits(59.94)}}
	b.ReportAllocs()
	b.ResetTimer()
	g.Do(func(t *thread) {
		for range b.N {
			t.Invoke(snprintf, words, vectors)
		}
	})
}
