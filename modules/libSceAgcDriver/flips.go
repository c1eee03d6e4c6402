package agcdriver

import (
	"fmt"
	"sync"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/cp"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

// A flip ends in a release that sets its buffer's label, and whose interrupt context is flipContext plus a running number.
const flipContext, flipNumbers = 0x08000100, 0x100

// flip is the request behind a number.
type flip struct {
	handle, buffer, mode int32
	arg                  int64
	// reserved holds a place in VideoOut's queue for each submit that the processor has not reached.
	reserved []reservation
}

type reservation struct {
	ready func()
	code  uint32
}

type flips struct {
	queue framework.FlipQueue

	mu    sync.Mutex
	count uint32
	all   [flipNumbers]*flip
}

func (d *driver) Flip(handle, buffer, mode int32, arg int64) (words [gpu.FlipWords]uint32, known bool) {
	const (
		blank                            = -1
		tag                              = 0xc7010101
		toOneRegister, argRegister       = 0x06010000, 0xc343
		cacheFlush                       = 0x06200504
		interruptOnly, labelAndInterrupt = 0x01010000, 0x42010000
	)
	label, known := d.flips.queue.Label(handle, max(buffer, 0))
	if !known || buffer < blank {
		return words, false
	}
	release := uint32(labelAndInterrupt)
	if buffer == blank {
		release, label = interruptOnly, 0
	}
	f := &d.flips
	f.mu.Lock()
	f.count++
	number := f.count % flipNumbers
	f.all[number] = &flip{handle: handle, buffer: buffer, mode: mode, arg: arg}
	f.mu.Unlock()

	w := pm4.Append(words[:0], pm4.SetUconfigReg, pm4.ResetFilterCAM, pm4.MarkerRegister, tag|uint32(buffer&0x1f)<<3, 0)
	w = pm4.Append(w, pm4.WriteData, pm4.ResetFilterCAM, toOneRegister, argRegister, 0, pm4.Low(arg), pm4.High(arg))
	w = pm4.Append(w, pm4.ReleaseMem, 0, cacheFlush, release, pm4.Low(label), pm4.High(label), 1, 0, flipContext|number)
	pad(words[len(w):])
	return words, true
}

// pad makes zeroed words a NOP.
func pad(words []uint32) { words[0] = uint32(pm4.NewHeader(pm4.Nop, len(words)-1)) }

func (d *driver) RenderWait(handle, buffer int32) (words [gpu.RenderWaitWords]uint32, known bool) {
	const begin, end, untilEqual, interval, all = 0xcb000000, 0xcb000020, 0x06000113, 0x40, 0xffffffff
	label, known := d.flips.queue.Label(handle, buffer)
	w := pm4.Append(words[:0], pm4.SetUconfigReg, pm4.ResetFilterCAM, pm4.MarkerRegister, begin|uint32(buffer&0x1f))
	w = pm4.Append(w, pm4.WaitRegMem64, 0, untilEqual, pm4.Low(label), pm4.High(label), 0, 0, all, all, interval)
	w = pm4.Append(w, pm4.SetUconfigReg, pm4.ResetFilterCAM, pm4.MarkerRegister, end|uint32(buffer&0x1f))
	pad(words[len(w):])
	return words, known
}

// writeRenderWait writes at the title's cursor and moves it on.
func (d *driver) writeRenderWait(t thread, cursor framework.Ptr[framework.Ptr[[gpu.RenderWaitWords]uint32]], room, _ uint32, handle, buffer int32) status {
	packets, known := d.RenderWait(handle, buffer)
	if !known || room < gpu.RenderWaitWords {
		t.Unsupported("the error for video handle %#x, buffer %d and room for %d words", handle, buffer, room)
	}
	at := cursor.Get(t)
	at.Set(t, packets)
	cursor.Set(t, at.Index(1))
	return 0
}

func (f *flips) find(context uint32) *flip {
	if context-flipContext >= flipNumbers {
		return nil
	}
	return f.all[context-flipContext]
}

func (f *flips) reserve(request *flip) reservation {
	ready, code := f.queue.Reserve(request.handle, request.buffer, request.mode, request.arg)
	return reservation{ready, code}
}

// reserveIn makes a buffer's flips count as pending from its submit on, as titles expect.
func (f *flips) reserveIn(t thread, words []uint32) {
	const releaseWords = 8
	for len(words) >= releaseWords {
		header := pm4.Header(words[0])
		// A flip that may be skipped must not hold up the later ones, so it is left for the processor to find.
		if op := header.Opcode(); op == pm4.CondExec || op == pm4.IndirectBuffer || header&pm4.Predicated != 0 {
			return
		} else if op == pm4.ReleaseMem {
			// A title that paces itself by the vertical blank runs ahead of a GPU that is slower than the console's.
			for !f.tryReserve(words[releaseWords-1]) {
				t.Park("room in the flip queue", time.Now().Add(2*time.Millisecond))
			}
		}
		words = words[min(header.Words(), len(words)):]
	}
}

// tryReserve reports false if the context is a flip's, and VideoOut's queue is full.
func (f *flips) tryReserve(context uint32) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	request := f.find(context)
	if request == nil {
		return true
	}
	r := f.reserve(request)
	if r.code != framework.FlipQueueFull {
		request.reserved = append(request.reserved, r)
	}
	return r.code != framework.FlipQueueFull
}

// take returns the reservation of the flip that an interrupt stands for, if it stands for one.
func (f *flips) take(context uint32) (r reservation, isFlip bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	request := f.find(context)
	if request == nil {
		return r, false
	}
	if len(request.reserved) == 0 {
		return f.reserve(request), true
	}
	r, request.reserved = request.reserved[0], request.reserved[1:]
	return r, true
}

func (d *driver) interrupt(_ cp.QueueID, context uint32) func() {
	r, isFlip := d.flips.take(context)
	switch {
	case !isFlip:
		return func() { d.events.fire(context) }
	case r.ready == nil:
		return func() {
			d.host.Stop(fmt.Errorf("libSceVideoOut refuses a flip in a command buffer, with error %#x", r.code))
		}
	}
	return r.ready
}

// scanout is the driver's part in every flip.
type scanout struct{ *driver }

func (s scanout) Scan(buffer *framework.ScanBuffer) framework.Picture {
	if s.recorder != nil {
		s.recorder.Flip(buffer)
	}
	return s.renderer.Scan(buffer)
}

// Flipped wakes a queue that waits for the buffer that has left the screen.
func (s scanout) Flipped() { s.processor.Wake() }
