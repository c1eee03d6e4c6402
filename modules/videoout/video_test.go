package videoout

import (
	"image"
	"image/color"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

const (
	rgba      = uint64(0x8000000022000000)
	testQueue = 7
)

// rig is an open port with two 64x2 linear buffers, whose first pixels have red 10 and 20. Its
// display is paused, so blanks come only when the test makes them.
type rig struct {
	*mt.Module
	t       *testing.T
	video   *video
	handle  uint32
	buffers framework.Ptr[[4]framework.Addr]

	running  atomic.Bool
	time     atomic.Uint64
	mu       sync.Mutex
	shown    []int // the red of each flip's first pixel, or -1 for a blank
	releases int
	events   map[uint64]int64
}

func newRig(t *testing.T, options ...mt.Option) *rig {
	r := &rig{t: t, events: map[uint64]int64{}}
	r.Module = mt.New(t, library, append(options, mt.With[framework.Display](r), mt.With[framework.EventQueues](r), mt.With[framework.ProcessClock](r))...)
	r.video = mt.Need[framework.FlipQueue](r.Module).(driverQueue).video
	r.handle = r.Call("sceVideoOutOpen", 0xff, 0, 0, nil).Uint32()
	r.buffers = mt.In(r.Module, [4]framework.Addr{r.Map(memory.Read, []byte{10})}, [4]framework.Addr{r.Map(0, []byte{20})})
	r.Returns(0, "sceVideoOutRegisterBuffers2", r.handle, 0, 0, r.buffers, 2, r.attribute(rgba, 1, 64, 2), 0, nil)
	return r
}

func (r *rig) attribute(format uint64, tiling, width, height int) framework.Addr {
	a := r.Alloc(80)
	r.Call("sceVideoOutSetBufferAttribute2", a, format, tiling, width, height, 0, 0, 0)
	return a
}

func (r *rig) Open()                                        {}
func (r *rig) Paused() bool                                 { return !r.running.Load() }
func (r *rig) ClaimWindow() (framework.VulkanWindow, error) { return nil, nil }
func (r *rig) Release()                                     { r.releases++ }

func (r *rig) ProcessTime() framework.ProcessTime {
	now := r.time.Add(1)
	return framework.ProcessTime{Microseconds: now, Ticks: 1000 * now}
}

func (r *rig) Flip(p framework.Picture) {
	red := -1
	if p != nil {
		pixels := image.NewRGBA(image.Rectangle{Max: p.Size()})
		if err := p.Read(pixels); err != nil {
			r.t.Error(err)
		}
		red = int(pixels.At(0, 0).(color.RGBA).R)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shown = append(r.shown, red)
}

func (r *rig) Add(q framework.EventQueue, key framework.EventKey, _ uint64) framework.Errno {
	if q != testQueue || key.Filter != -13 {
		return framework.EBADF
	}
	r.events[key.Ident] = 0
	return 0
}

func (r *rig) Delete(q framework.EventQueue, key framework.EventKey) framework.Errno {
	if q != testQueue {
		return framework.EBADF
	}
	delete(r.events, key.Ident)
	return 0
}

func (r *rig) Trigger(_ framework.EventQueue, key framework.EventKey, merge func(int64) int64) bool {
	r.events[key.Ident] = merge(r.events[key.Ident])
	return true
}

func (r *rig) Post(framework.EventQueue, framework.EventKey, int64) bool { return false }

func (r *rig) submit(buffer, mode, arg int) {
	r.t.Helper()
	r.Returns(0, "sceVideoOutSubmitFlip", r.handle, buffer, mode, arg)
}

// blank makes a vertical blank, and checks everything that has been shown so far.
func (r *rig) blank(want ...int) {
	r.t.Helper()
	r.video.advance(1)
	r.wantShown(want...)
}

func (r *rig) wantShown(want ...int) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.shown, want) {
		r.t.Errorf("shown %v, want %v", r.shown, want)
	}
}

// wantStatus reads the flip status at the offsets that SharpProspero gives.
func (r *rig) wantStatus(count, arg int64, forGPU, pending, buffer int32) {
	r.t.Helper()
	out := r.Alloc(128)
	r.Returns(0, "sceVideoOutGetFlipStatus", r.handle, out)
	wide, narrow := mt.Get(r.Module, framework.Ptr[[16]int64](out)), mt.Get(r.Module, framework.Ptr[[3]int32](out+48))
	if wide[0] != count || wide[3] != arg || narrow != [...]int32{forGPU, pending, buffer} || wide[15] != 0 || wide[5] != 1000*wide[1] || (wide[5] > wide[8]) != (count > 0) {
		r.t.Errorf("flip status %d with %d", wide, narrow)
	}
	r.Returns(uint32(pending), "sceVideoOutIsFlipPending", r.handle)
}

func TestFlipsHappenOneABlank(t *testing.T) {
	r := newRig(t)
	r.wantStatus(0, -1, 0, 0, -1)
	r.submit(1, 1, 100)
	r.submit(0, 1, -5)
	r.submit(-1, 1, 7)
	r.wantStatus(0, -1, 0, 3, -1)
	r.blank(20)
	r.wantStatus(1, 100, 0, 2, 1)
	r.blank(20, 10)
	r.wantStatus(2, -5, 0, 1, 0)
	r.blank(20, 10, -1)
	r.blank(20, 10, -1)
}

func TestFlipRatesAndModes(t *testing.T) {
	r := newRig(t)
	r.Returns(0x80290001, "sceVideoOutSetFlipRate", r.handle, 3)
	r.Returns(0, "sceVideoOutSetFlipRate", r.handle, 1)
	r.submit(0, 1, 0)
	r.submit(1, 4, 0)
	r.submit(0, 4, 0)
	r.blank(10)
	r.blank(10)
	r.blank(10, 20, 10)
	r.submit(1, 2, 0)
	r.video.advance(0)
	r.wantShown(10, 20, 10, 20)
}

func TestWithoutVsync(t *testing.T) {
	r := newRig(t, mt.Options(func(o *options) { o.Vsync = false }))
	r.submit(0, 1, 0)
	r.submit(1, 1, 0)
	r.video.advance(0)
	r.wantShown(10, 20)
}

func TestTheClockRunsAt5994Hz(t *testing.T) {
	begun := time.Now()
	r := newRig(t)
	r.submit(0, 1, 0)
	waiting := r.Start("sceVideoOutWaitVblank", r.handle).Blocked()
	r.running.Store(true)
	waiting.Wait()
	r.wantShown(10)
	for range 11 {
		r.Returns(0, "sceVideoOutWaitVblank", r.handle)
	}
	out := mt.Out[[5]uint64](r.Module)
	r.Returns(0, "sceVideoOutGetVblankStatus", r.handle, out)
	if s, most := mt.Get(r.Module, out), time.Since(begun).Seconds()*59.95; s[0] < 12 || float64(s[0]) > most || s[1] == 0 || s[4] != 0 {
		t.Errorf("status %d after the time of %.1f blanks", s, most)
	}
}

func TestPendingFlipsAreShownBeforeTheirBuffersGo(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"unregister": func(r *rig) { r.Returns(0, "sceVideoOutUnregisterBuffers", r.handle, 0) },
		"close":      func(r *rig) { r.Returns(0, "sceVideoOutClose", r.handle) },
		"exit":       func(r *rig) { r.End() },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.submit(1, 1, 0)
			end(r)
			if r.wantShown(20); r.releases != 1 {
				t.Errorf("%d releases", r.releases)
			}
		})
	}
}

func TestEvents(t *testing.T) {
	r := newRig(t)
	r.Returns(0x8029000c, "sceVideoOutAddFlipEvent", 0, r.handle, nil)
	for _, kind := range []string{"Flip", "Flip", "Vblank", "PreVblankStart", "OutputMode"} {
		r.Returns(0, "sceVideoOutAdd"+kind+"Event", testQueue, r.handle, nil)
	}
	r.submit(0, 1, 1)
	r.submit(1, 1, -2)
	for range 17 {
		r.video.advance(1)
	}
	r.Returns(0, "sceVideoOutConfigureOutput", r.handle, 1, nil, nil, 0)
	for id, want := range map[uint64][2]int64{0: {-2, 2}, 1: {17, 15}, 2: {17, 15}, 8: {1, 1}} {
		event, data := mt.In(r.Module, int64(id), 0xfff3, r.events[id], 0), mt.Out[int64](r.Module)
		r.Returns(uint32(id), "sceVideoOutGetEventId", event)
		r.Returns(uint32(want[1]), "sceVideoOutGetEventCount", event)
		r.Returns(0, "sceVideoOutGetEventData", event, data)
		if mt.Get(r.Module, data) != want[0] || r.events[id] != want[0]<<16|want[1]<<12 {
			t.Errorf("event %d has data %#x", id, r.events[id])
		}
	}
	r.Returns(0x8029000d, "sceVideoOutGetEventId", mt.In[int64](r.Module, 0, 0xfff2, 0, 0))
	r.Returns(0x80290002, "sceVideoOutGetEventId", nil)

	for _, kind := range []string{"Flip", "Vblank", "PreVblankStart"} {
		r.Returns(0, "sceVideoOutDelete"+kind+"Event", testQueue, r.handle)
	}
	r.video.advance(1)
	left := len(r.events)
	if r.Returns(0, "sceVideoOutClose", r.handle); left != 1 || len(r.events) != 0 {
		t.Errorf("%d events after three deletions, and %v after closing", left, r.events)
	}
}

func TestRefusals(t *testing.T) {
	r := newRig(t)
	r.Returns(0x80290009, "sceVideoOutOpen", 0xff, 0, 0, nil)
	r.Returns(0x80290001, "sceVideoOutOpen", 0xff, 3, 0, nil)
	good := r.attribute(rgba, 1, 64, 2)
	for want, args := range map[uint32][]any{
		0x80290001: {1, 15, r.buffers, 2, good, 0, nil},
		0x80290002: {1, 2, nil, 2, good, 0, nil},
		0x80290003: {1, 2, r.buffers, 2, r.attribute(1, 1, 64, 2), 0, nil},
		0x80290005: {1, 2, r.buffers, 2, r.attribute(rgba, 1, 1<<30, 2), 0, nil},
		0x80290007: {1, 2, r.buffers, 2, r.attribute(rgba, 2, 64, 2), 0, nil},
		0x8029000a: {0, 2, r.buffers, 2, good, 0, nil},
		0x80290010: {1, 1, r.buffers, 2, good, 0, nil},
		0x80290013: {1, 2, mt.In(r.Module, [4]framework.Addr{mt.Unmapped}), 1, good, 0, nil},
		0x8029001a: {1, 2, r.buffers, 2, nil, 0, nil},
		0x8029001d: {1, 2, r.buffers, 2, good, 2, nil},
	} {
		r.Returns(want, "sceVideoOutRegisterBuffers2", append([]any{r.handle}, args...)...)
	}
	r.Returns(0x8029000a, "sceVideoOutUnregisterBuffers", r.handle, 1)
	r.Returns(0x8029000a, "sceVideoOutSubmitFlip", r.handle, 2, 1, 0)
	r.Returns(0x80290006, "sceVideoOutSubmitFlip", r.handle, 0, 0, 0)
	r.Returns(0x80290002, "sceVideoOutGetFlipStatus", r.handle, nil)
	for range 16 {
		r.submit(0, 1, 0)
	}
	r.Returns(0x80290012, "sceVideoOutSubmitFlip", r.handle, 0, 1, 0)
	for _, name := range []string{"AdjustColor_", "SetWindowModeMargins", "LatencyControlWaitBeforeInput", "LatencyMeasureSetStartPoint", "Close"} {
		r.Returns(0, "sceVideoOut"+name, r.handle)
		r.Returns(0x8029000b, "sceVideoOut"+name, 0)
	}
	r.Returns(0x8029000b, "sceVideoOutWaitVblank", r.handle)
}

func TestAttributes(t *testing.T) {
	r := newRig(t)
	a := mt.Out[[10]uint64](r.Module)
	r.Call("sceVideoOutSetBufferAttribute2", a, rgba, 1, 1920, 1080, 8, 5, 6)
	if got := mt.Get(r.Module, a); got != [10]uint64{1 << 32, 1920 << 32, 1080, 8, rgba, 6, 5} {
		t.Errorf("attribute %#x", got)
	}

	r.submit(0, 1, 0)
	r.Returns(0, "sceVideoOutSubmitChangeBufferAttribute2", r.handle, 0, r.attribute(0x8000000000000000, 1, 64, 2), nil)
	r.submit(0, 1, 0)
	old := mt.Out[[10]uint32](r.Module)
	r.Call("sceVideoOutSetBufferAttribute", old, 0x80002200, 1, 0, 3, 2, 4)
	if got := mt.Get(r.Module, old); got != [10]uint32{0x80002200, 1, 0, 3, 2, 4} {
		t.Errorf("older attribute %#x", got)
	}
	r.Returns(1, "sceVideoOutRegisterBuffers", r.handle, 5, mt.In(r.Module, r.Map(memory.Read, []byte{30})), 1, old)
	r.submit(5, 1, 0)
	r.blank(10)
	r.blank(10, 0) // the first byte is now blue
	r.blank(10, 0, 30)
}

func TestOutput(t *testing.T) {
	r := newRig(t, mt.Options(func(o *options) { o.Resolution = "2160p" }))
	r.Writes(48, "\x02\x00\x00\x00\x01\x00\x00\x00\x03", "sceVideoOutGetOutputStatus", r.handle)
	const size = "\x00\x0f\x00\x00\x70\x08\x00\x00"
	r.Writes(48, size+size+"\x03\x00\x00\x00\x00\x00\x00\x00\x00\x00\x48\x42", "sceVideoOutGetResolutionStatus", r.handle)
	r.Writes(64, "", "sceVideoOutInitializeOutputOptions")
	r.Returns(1, "sceVideoOutIsOutputSupported", r.handle, 1, make([]byte, 64), nil, 0)
	r.Returns(0, "sceVideoOutIsOutputSupported", r.handle, 0xf, nil, nil, 0)
	r.Returns(0x80290019, "sceVideoOutConfigureOutput", r.handle, 0xf, nil, nil, 0)
	r.Returns(0x80290016, "sceVideoOutConfigureOutput", r.handle, 2, nil, nil, 0)
	r.Writes(4, "\x00\x00\xc0\x3f", "sceVideoOutColorSettingsSetGamma_", float32(1.5))
	r.Returns(0x80290001, "sceVideoOutColorSettingsSetGamma_", r.Alloc(4), float32(3))
}

type driver struct {
	scanned []framework.ScanBuffer
	flipped int
}

func (d *driver) Flipped() { d.flipped++ }

func (d *driver) Scan(b *framework.ScanBuffer) framework.Picture {
	d.scanned = append(d.scanned, *b)
	return b.Memory
}

func TestADriversFlipWaitsUntilItIsReady(t *testing.T) {
	r, d := newRig(t), new(driver)
	queue, h := mt.Need[framework.FlipQueue](r.Module), int32(r.handle)
	queue.SetScanout(d)
	if ready, code := queue.Reserve(h, 9, 1, 0); ready != nil || code != 0x8029000a {
		t.Errorf("an unregistered buffer gave %#x", code)
	}
	labels := mt.Out[framework.Ptr[uint64]](r.Module)
	r.Returns(16, "sceVideoOutGetBufferLabelAddress", r.handle, labels)
	label := mt.Get(r.Module, labels).Index(1)
	if got, _ := queue.Label(h, 1); got != label.Addr() {
		t.Errorf("the label is at %v for the driver and %v for the title", got, label.Addr())
	}

	ready, _ := queue.Reserve(h, 1, 1, 42)
	r.submit(0, 1, 43)
	r.blank()
	r.wantStatus(0, -1, 1, 2, -1)
	mt.Set(r.Module, label, 1) // as the GPU does
	ready()
	r.blank(20)
	onScreen := mt.Get(r.Module, label)
	r.blank(20, 10)
	if onScreen != 1 || mt.Get(r.Module, label) != 0 {
		t.Errorf("the label was %d on screen, and %d after", onScreen, mt.Get(r.Module, label))
	}
	if b := d.scanned[0]; d.flipped != 2 || b.Address != mt.Get(r.Module, r.buffers.Index(1))[0] || b.Format != rgba || b.Width != 64 || b.Bytes != 512 {
		t.Errorf("%d flips, the first of %+v", d.flipped, b)
	}
}

func TestAFlipGetsReadyWhileItsStatusWaitsForTheGPU(t *testing.T) {
	r := newRig(t)
	ready, _ := mt.Need[framework.FlipQueue](r.Module).Reserve(int32(r.handle), 1, 1, 42)
	out, _ := r.video.space.Map(memory.Region{Size: memory.PageSize, Kind: memory.Flexible, Prot: memory.Read | memory.Write}, memory.Placement{})
	defer r.video.space.AddHolder(func(framework.Addr) { ready() })()
	if !r.video.space.Hold(out, memory.PageSize) {
		t.Fatal("the page is not held")
	}
	r.Returns(0, "sceVideoOutGetFlipStatus", r.handle, out)
	r.blank(20)
}
