package imagetest

import (
	"runtime"
	"slices"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/caliban-hle/caliban/internal/gpu/cp"
	"github.com/caliban-hle/caliban/internal/gpu/imagetest/plain"
	"github.com/caliban-hle/caliban/internal/gpu/render"
)

// A crowd is a frame of many small draws. Each has constants of its own, and another texture than the one before.
type crowd struct {
	*stage
	target    view
	frame     cp.Submission
	constants address
	pass      *plain.Pass
	draws     []constants
}

// constantsStride is the usual alignment of a constant buffer.
const constantsStride = 256

func (s *stage) crowd(count int) *crowd {
	const textures, across = 64, 100
	var pictures []view
	for range textures {
		pictures = append(pictures, s.image("rgba8", sw4KS, flat(16, 16)))
	}
	g, d := s.title, newDraw("texture", s.image("rgba8", sw64KRX, flat(256, 256)), unitQuad())
	d.texture, d.indices, d.scale = pictures[0], []uint32{0, 1, 2, 3, 4, 5}, vec4{1.0 / 128, 1.0 / 128, 1, 1}
	c := &crowd{stage: s, target: d.colors[0], constants: g.reserve(count*constantsStride, constantsStride)}
	g.setState(d)
	g.bind(d)
	g.set(baseVertexSGPR, 0, 0)
	indices, first := g.placeIndices(d), d.plain()
	var draws []plain.Draw
	for i := range count {
		d.texture, d.tint[i%3] = pictures[i%textures], s.random.Float32()
		d.offset = vec4{float32(2*(i%across)-across) / 128, float32(2*(i/across)-across) / 128}
		set := descriptorSet{texture: g.imageDescriptor(d.texture), sampler: samplerDescriptor(d.sampler)}
		set.constants = bufferDescriptor(c.constants+address(i*constantsStride), 0, int(unsafe.Sizeof(d.constants)))
		g.bindSet(g.place(bytesOf(set)))
		g.packet(drawIndex2, d.count(), indices.low(), indices.high(), d.count(), 0)
		first.Constants, first.Bindings[2] = bytesOf(d.constants), d.texture.plain()
		draws, c.draws = append(draws, first), append(c.draws, d.constants)
	}
	c.frame, c.pass = g.fence(), s.plain.Draws(d.targets(), draws...)
	return c
}

// runTitle writes the constants anew, as a title does for each frame, and draws.
func (c *crowd) runTitle() {
	bytes := c.title.writable(c.constants, len(c.draws)*constantsStride)
	for i := range c.draws {
		copy(bytes[i*constantsStride:], bytesOf(c.draws[i:i+1]...))
	}
	if err := c.title.run(c.frame); err != nil {
		c.Fatal(err)
	}
}

func (c *crowd) verify() {
	c.runTitle()
	c.pass.Record()
	c.check(c.target)
}

func TestDrawsAllocateNothing(t *testing.T) {
	const draws, warmUp = 200, 9
	for _, mode := range sortedKeys(memoryModes) {
		t.Run(mode, func(t *testing.T) {
			c := newRig(t, memoryModes[mode]).stage(t).crowd(draws)
			c.verify()
			for range warmUp {
				c.runTitle()
			}
			// A frame's fence allocates a little.
			if n := testing.AllocsPerRun(2, c.runTitle); n >= draws/8 {
				t.Errorf("a frame of %d draws allocates %v times", draws, n)
			}
		})
	}
}

// threadTime is the processor time of the calling thread, which leaves out a CPU driver's drawing and other programs' load.
func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // every Linux has this clock
	return time.Duration(now.Nano())
}

// stopwatch ties the command processor to one thread, and reads its time once each frame has been submitted.
type stopwatch struct {
	*render.Renderer
	tied, fenced bool
	laps         chan time.Duration
	// last unties it, since a thread that ends while the driver is being unloaded can crash in the driver's clean-up.
	last bool
}

func (s *stopwatch) Retire(done func(error)) {
	if !s.tied {
		runtime.LockOSThread()
	}
	s.tied, s.fenced = true, true
	s.Renderer.Retire(done)
}

func (s *stopwatch) Flush() error {
	err := s.Renderer.Flush()
	if s.fenced {
		if s.fenced = false; s.last {
			runtime.UnlockOSThread()
		}
		s.laps <- threadTime()
	}
	return err
}

// BenchmarkDraws compares the processor time of a draw, from its packets to the submit, with that of
// two plain programs: one that writes a descriptor set for each draw, and one that has a set ready
// for each texture. Neither side pays for writing the constants.
func BenchmarkDraws(b *testing.B) {
	const draws, warmUp = 10_000, 10
	for _, mode := range sortedKeys(memoryModes) {
		b.Run(mode, func(b *testing.B) {
			r := newRig(b, memoryModes[mode])
			watch := &stopwatch{Renderer: r.title.renderer, laps: make(chan time.Duration, 1)}
			r.title.backend = watch
			c := r.stage(b).crowd(draws)
			c.verify()
			last := <-watch.laps
			title := func() (spent time.Duration) {
				c.runTitle()
				now := <-watch.laps
				spent, last = now-last, now
				return spent
			}
			reference := func(record func()) time.Duration {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				defer c.plain.Wait()
				start := threadTime()
				record()
				c.plain.Submit()
				return threadTime() - start
			}
			for range warmUp {
				title()
			}
			var ours, writing, ready []time.Duration
			for b.Loop() {
				ours, writing, ready = append(ours, title()), append(writing, reference(c.pass.RecordWritingSets)), append(ready, reference(c.pass.Record))
			}
			watch.last = true
			title()
			report(b, "ns/draw", draws, median(ours), median(writing))
			b.ReportMetric(float64(median(ready))/draws, "ready-ns/draw")
			b.ReportMetric(float64(median(ours))/float64(median(ready)), "x-ready")
		})
	}
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
