package render

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/internal/gpu/regs"
	"github.com/caliban-hle/caliban/shadercore"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

func TestAPreparedProgramIsNotCompiledAgain(t *testing.T) {
	r := newRig(t, Config{})
	for _, address := range []uint64{storeSum, untranslatable, 0x9_0000_0000} {
		r.Prepare(computeProgram(address))
	}
	r.library.preparer.workers.Wait()
	r.wantCompiled(1)
	r.want(literal, storeSum, nil, 0)
	r.wantCompiled(1)
}

func TestAFailedShaderLeavesARequestThatFailsAlike(t *testing.T) {
	r := newRig(t, Config{CacheDir: t.TempDir()})
	err := r.dispatch(untranslatable, nil, 0)
	failure, ok := errors.AsType[*shadercore.Error](err)
	if !ok || failure.PC != untranslatable+4 {
		t.Fatalf("got %v", err)
	}
	data, err := os.ReadFile(regexp.MustCompile(`caliban shader compile "(.*)"`).FindStringSubmatch(err.Error())[1])
	must(t, err)
	request, err := shadercore.UnmarshalRequest(data)
	must(t, err)
	if _, err := shadercore.Compile(request, abi.Target{}); err == nil || err.Error() != failure.Error() {
		t.Errorf("the file gives %v, and the run gave %v", err, failure)
	}
	// Code that replaces it gets its chance at once.
	for range 5 {
		if r.dispatch(untranslatable, nil, 0) == nil {
			t.Fatal("it has stopped failing")
		}
	}
	must(t, r.finish())
	copy(r.bytes(untranslatable, 256), r.bytes(storeSum, 256))
	r.want(literal, untranslatable, nil, 0)
}

func TestASecondRunCompilesNothingUnlessItsCacheIsDamaged(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, Config{CacheDir: dir})
	run := func(argument uint32, compiled int) {
		t.Helper()
		r.want(literal+argument, storeSum, nil, argument)
		r.wantCompiled(compiled)
		r.restart()
	}
	run(1, 1)
	run(2, 0)
	random := rand.New(rand.NewPCG(1, 2))
	for round := range uint32(4) {
		files, err := filepath.Glob(filepath.Join(dir, "*", "*"))
		if err != nil || len(files) != 2 {
			t.Fatalf("want a shader and the pipelines: %v, %v", files, err)
		}
		for _, file := range files {
			data, err := os.ReadFile(file)
			must(t, err)
			if at := random.IntN(len(data)); round%2 == 0 {
				data = data[:at]
			} else {
				data[at] ^= 1 << random.IntN(8)
			}
			must(t, os.WriteFile(file, data, 0o644))
		}
		r.restart()
		run(3+round, 1)
	}
	run(9, 0)
}

func TestACacheThatCannotBeWrittenIsDoneWithout(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file") // which stops root too
	must(t, os.WriteFile(file, nil, 0o444))
	t.Setenv("TMPDIR", t.TempDir())
	r := newRig(t, Config{CacheDir: file})
	r.want(literal, storeSum, nil, 0)
	if err := r.dispatch(untranslatable, nil, 0); err == nil || !strings.Contains(err.Error(), os.TempDir()) {
		t.Errorf("want a request among the temporary files, got %v", err)
	}
}

func TestTheProgressBarShowsOnlyLongWork(t *testing.T) {
	var out strings.Builder
	start := time.Now()
	bar := progressBar{out: &out, total: 4, due: start.Add(barDelay)}
	bar.advance(translating, start)
	if bar.erase(); out.Len() != 0 {
		t.Errorf("quick work shows %q", &out)
	}
	bar.advance(translating, start.Add(time.Second))
	bar.advance(translating, start.Add(time.Second))
	bar.erase()
	if want := "\x1b[KTranslating shaders [###############               ] 2/4\r\x1b[K"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

// BenchmarkRegister1260 registers distinct programs of 100, 1,000 and 3,000 dwords in equal parts, with
// the cache on. SPIR-V stops once they are translated. Driver goes on until they have pipelines,
// and reports the wall time that those add.
func BenchmarkRegister1260(b *testing.B) {
	const count, stride = 1260, 12 << 10
	files, err := filepath.Glob("../../../shadercore/testdata/timing/*-[13]000.bin")
	must(b, err)
	small, err := filepath.Glob("../../../shadercore/testdata/timing/*-100.bin")
	must(b, err)
	files = append(files, small...)
	caches := b.TempDir()
	r := newRig(b, Config{})
	var programs []Program
	for i := range count {
		code, err := os.ReadFile(files[i%len(files)])
		must(b, err)
		const moveLiteralToS100 = 0xbee403ff
		address := uint64(base + i*stride)
		_, err = binary.Encode(r.bytes(address, 8), binary.LittleEndian, [2]uint32{moveLiteralToS100, uint32(i)})
		must(b, err)
		copy(r.bytes(address+8, len(code)), code)
		p := computeProgram(address)
		p.Wave32, p.Shader = false, append(p.Shader, Register{Offset: regs.ComputeNumThreads, Value: 64})
		programs = append(programs, p)
	}
	translate := func(b *testing.B) {
		r.config.CacheDir, err = os.MkdirTemp(caches, "")
		must(b, err)
		r.restart()
		start, used := time.Now(), cpuTime(b, syscall.RUSAGE_SELF)
		for _, p := range programs {
			r.Prepare(p)
		}
		for r.Stats().Shaders.Compiled < count {
			if time.Sleep(5 * time.Millisecond); time.Since(start) > 5*time.Minute {
				b.Fatalf("only %+v", r.Stats().Shaders)
			}
		}
		b.ReportMetric(time.Since(start).Seconds(), "s-to-SPIR-V")
		b.ReportMetric((cpuTime(b, syscall.RUSAGE_SELF) - used).Seconds(), "CPU-s")
	}
	b.Run("SPIR-V", func(b *testing.B) {
		for b.Loop() {
			translate(b)
			r.library.preparer.stop()
		}
	})
	b.Run("Driver", func(b *testing.B) {
		for b.Loop() {
			translate(b)
			start, used := time.Now(), cpuTime(b, syscall.RUSAGE_SELF)
			if r.library.preparer.workers.Wait(); r.Stats().Shaders.Pipelines != count {
				b.Fatalf("only %+v", r.Stats().Shaders)
			}
			b.ReportMetric(time.Since(start).Seconds(), "s-in-driver")
			b.ReportMetric((cpuTime(b, syscall.RUSAGE_SELF) - used).Seconds(), "CPU-s-in-driver")
		}
	})
}

func cpuTime(t testing.TB, who int) time.Duration {
	var usage syscall.Rusage
	must(t, syscall.Getrusage(who, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
