package imagetest

import (
	"embed"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/imagetest/plain"
	"github.com/caliban-hle/caliban/internal/gpu/render"
)

//go:embed testdata/kernels/out
var kernelFiles embed.FS

// A kernel's arguments are its outputs, its inputs and then its values, in both of its forms.
type kernel struct {
	groups  [3]uint32
	outputs []output
	inputs  [][]byte
	values  []uint32
}

type output struct {
	format string
	words  uint32
}

func filled[T any](count uint32, value func(i uint32) T) []byte {
	values := make([]T, count)
	for i := range count {
		values[i] = value(i)
	}
	return bytesOf(values...)
}

// kernels makes each kernel's job. A part of 1 is its real size, and a larger one leaves that fraction of the rows.
var kernels = map[string]func(random source, part uint32) kernel{
	"bc1": func(random source, part uint32) kernel { // 4096x4096
		rows := max(1, 128/part)
		return kernel{[3]uint32{128, rows, 1}, []output{{"r32ui", rows * 32 * 4096}}, [][]byte{random.words(rows * 8 * 1024 * 2)}, nil}
	},
	"blur": func(random source, part uint32) kernel { // 3840x2160
		rows := max(1, 270/part)
		pixels := rows * 8 * 3840
		return kernel{[3]uint32{480, rows, 1}, []output{{"r32f", 4 * pixels}}, [][]byte{random.words(pixels)}, []uint32{3840, rows * 8}}
	},
	"light_cull": func(random source, part uint32) kernel { // 3840x2160, 128 lights
		rows := max(1, 270/part)
		pixels := rows * 8 * 3840
		lights := filled(128, func(uint32) vec4 {
			return vec4{random.whole(3840), random.whole(rows * 8), random.whole(64), 100 + random.whole(400)}
		})
		depths := filled(pixels, func(uint32) float32 { return random.whole(64) })
		return kernel{[3]uint32{480, rows, 1}, []output{{"r32ui", rows * 480 * 4}, {"r32f", pixels}}, [][]byte{depths, lights}, []uint32{128}}
	},
	"matmul": func(random source, part uint32) kernel { // 1024x1024
		rows := max(1, 64/part)
		return kernel{[3]uint32{64, rows, 1}, []output{{"r32f", rows * 16 * 1024}}, [][]byte{random.floats(rows * 16 * 1024), random.floats(1 << 20)}, []uint32{1024}}
	},
	"raymarch": func(_ source, part uint32) kernel { // 1920x1080
		rows := max(1, 135/part)
		spheres := bytesOf(vec4{-1, -0.3, 4, 0.9}, vec4{0.9, 0.2, 4.5, 1.1}, vec4{0, -0.8, 2.8, 0.4})
		return kernel{[3]uint32{240, rows, 1}, []output{{"r32f", rows * 8 * 1920 * 2}}, [][]byte{spheres}, []uint32{3}}
	},
	"skinning": func(random source, part uint32) kernel { // two million vertices
		count := 1 << 21 / part
		skin := filled(2*count, func(uint32) uint32 { return random.Uint32() | 1 })
		return kernel{[3]uint32{count / 64, 1, 1}, []output{{"r32f", 6 * count}}, [][]byte{random.floats(6 * count), skin, random.floats(16 * 12)}, []uint32{count}}
	},
	"tonemap": func(random source, part uint32) kernel { // 3840x2160
		rows := 64800 / part
		halves := filled(rows*128*4, func(uint32) uint16 { return uint16(0x2000 + random.IntN(0x2800)) })
		return kernel{[3]uint32{1, rows, 1}, []output{{"r32f", rows * 128 * 3}}, [][]byte{halves}, []uint32{math.Float32bits(0.18)}}
	},
}

type source struct{ *rand.Rand }

func (s source) words(n uint32) []byte { return filled(n, func(uint32) uint32 { return s.Uint32() }) }
func (s source) floats(n uint32) []byte {
	return filled(n, func(uint32) float32 { return s.Float32() })
}
func (s source) whole(to uint32) float32 { return float32(s.Uint32N(to)) }

// A job is a kernel that both sides are ready to run.
type job struct {
	*stage
	kernel
	name      string
	buffers   []*buffer
	reference plain.Dispatch
	arguments address
	initiator uint32
}

func (j *job) file(name string) []byte {
	data, err := kernelFiles.ReadFile("testdata/kernels/out/" + name)
	must(j, err)
	return data
}

func (s *stage) job(name string, part uint32) *job {
	j, g := &job{stage: s, name: name, kernel: kernels[name](source{s.random}, part)}, s.title
	for _, o := range j.outputs {
		j.buffers = append(j.buffers, &buffer{Bytes: make([]byte, 4*o.words)})
	}
	for _, input := range j.inputs {
		j.buffers = append(j.buffers, &buffer{Bytes: input})
	}
	j.reference = plain.Dispatch{Program: string(j.file(name + ".spv")), Groups: j.groups}
	j.reference.Constants = bytesOf(j.values...)
	var arguments []byte
	for i, b := range j.buffers {
		j.reference.Bindings[1+i], arguments = b, append(arguments, bytesOf(g.buffer(b))...)
	}
	j.arguments = g.place(append(arguments, j.reference.Constants...))
	return j
}

// load sets the title's registers for one build of the kernel.
func (j *job) load(wave int) {
	const enable, startAtZero = 1, 1 << 2
	var built map[string]struct {
		GroupSize [3]uint32
		Resources map[int][]uint32
	}
	must(j, json.Unmarshal(j.file("kernels.json"), &built))
	g, name := j.title, j.name
	code, groupSize := g.place(j.file(fmt.Sprintf("%s.w%d.bin", name, wave)))>>8, built[name].GroupSize
	g.set(computeNumThreadX, groupSize[:]...)
	g.set(computePgmLo, code.low(), code.high())
	g.set(computePgmRsrc1, built[name].Resources[wave]...)
	g.set(computeUserData, 0, 0, 0, 0, j.arguments.low(), j.arguments.high())
	j.initiator = enable | startAtZero | bit(wave == 32, 15)
}

// The kernels ignore the third dimension, so each layer of groups repeats the work. These return the time on the GPU.

func (j *job) runTitle(layers uint32) time.Duration {
	before := j.device.Busy()
	j.title.packet(dispatchDirect, j.groups[0], j.groups[1], layers, j.initiator)
	j.finish()
	return j.device.Busy() - before
}

func (j *job) runPlain(layers uint32) time.Duration {
	j.reference.Groups[2] = layers
	j.plain.Dispatch(j.reference).Record()
	return j.plain.Finish()
}

// verify shows that the two forms are the same algorithm. A few rays may pass an edge on different sides.
func (j *job) verify() {
	const slack, samples = 1 << 16 / 200, 1 << 16
	j.runTitle(1)
	j.runPlain(1)
	for i, o := range j.outputs {
		b, f := j.buffers[i], formats[o.format]
		got, want := j.title.readable(j.title.buffer(b), len(b.Bytes)), j.plain.ReadBuffer(b)
		var seen, wrong, written uint32
		for at := 0; at < len(want); at += 4 * int(o.words/samples|1) {
			wrong += bit(!f.near(got[at:], want[at:], slack), 0)
			written += bit(channel(want[at:], 0, 32) != 0, 0)
			seen++
		}
		if wrong > seen/1000*bit(f.number == float, 0) || written < seen/8 {
			j.Fatalf("of %d words of output %d, plain Vulkan wrote %d and %d differ", seen, i, written, wrong)
		}
	}
}

func TestKernelsMatchTheirGLSL(t *testing.T) {
	r := newRig(t, render.Config{})
	for i, name := range sortedKeys(kernels) {
		t.Run(name, func(t *testing.T) {
			j := r.stage(t).job(name, 256)
			j.load(32 << (i % 2))
			j.verify()
		})
	}
}

// memoryModes are the ways for the device to reach guest memory.
var memoryModes = map[string]render.Config{"default": {}, "copied": {CopyMemory: true}}

// BenchmarkKernels times the corpus's heavy kernels against their GLSL twins, by the GPU's clock. A
// kernel's time is what one more layer adds, at the best of three runs on each side, since single
// ones have been seen to take five times as long. The rest, up to the fence, is reported apart.
// Run it with -benchtime=1x.
func BenchmarkKernels(b *testing.B) {
	for _, mode := range sortedKeys(memoryModes) {
		for _, name := range sortedKeys(kernels) {
			b.Run(mode+"/"+name, func(b *testing.B) {
				config := memoryModes[mode]
				config.Timed = true
				r, repeats := newRig(b, config), uint32(200)
				if r.device.Type == vulkan.CPU {
					b.Skip("on a CPU the fences take longer than the kernels")
				}
				j := r.stage(b).job(name, 1)
				each := func(run func(uint32) time.Duration) time.Duration {
					fastest := func(layers uint32) time.Duration { return min(run(layers), run(layers), run(layers)) }
					return (fastest(1+repeats) - fastest(1)) / time.Duration(repeats)
				}
				for _, wave := range []int{32, 64} {
					b.Run(fmt.Sprint("wave", wave), func(b *testing.B) {
						j.TB = b
						j.load(wave)
						j.verify()
						report(b, "µs", time.Microsecond, each(j.runTitle), each(j.runPlain))
						start := time.Now()
						j.runTitle(1)
						b.ReportMetric(float64(time.Since(start).Microseconds()), "µs-to-fence")
					})
				}
			})
		}
	}
}

func report(b *testing.B, unitName string, unit, ours, reference time.Duration) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(ours)/float64(unit), unitName)
	b.ReportMetric(float64(reference)/float64(unit), "plain-"+unitName)
	b.ReportMetric(float64(ours)/float64(reference), "x-plain")
}
