package capture

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/cp"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// Device is a back end that may hold results that guest memory does not have yet.
type Device interface {
	gpu.Backend
	// Sync returns once guest memory holds all that the work so far writes to a range.
	Sync(address gpu.Address, size uint64) error
}

// Recorder writes a capture. It is the command processor's Recorder and its Backend.
type Recorder struct {
	Device
	space *memory.Space
	file  *os.File

	mu         sync.Mutex
	out        *writer
	skip       uint64 // flips that are left before recording starts
	started    bool
	generation memory.Generation
	regions    []watched
}

// watched is a region whose content, as of the stamp, is in the capture.
type watched struct {
	memory.Region
	stamp memory.Stamp
}

// NewRecorder records to a file, which it will close, once skip flips have passed.
func NewRecorder(file *os.File, skip uint64, space *memory.Space, device Device) *Recorder {
	return &Recorder{Device: device, space: space, file: file, out: newWriter(file), skip: skip}
}

// Close finishes the file.
func (r *Recorder) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.out.err == nil {
		r.out.err = r.out.zip.Close()
	}
	r.out.err = errors.Join(r.out.err, r.file.Close())
	return r.failure()
}

// Started reports whether anything has been recorded.
func (r *Recorder) Started() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.started
}

func (r *Recorder) failure() error {
	if r.out.err != nil {
		return fmt.Errorf("writing the capture: %w", r.out.err)
	}
	return nil
}

// Sync records what the CPU has mapped and written. What the GPU writes is left for the replay to compute.
func (r *Recorder) Sync() (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.skip > 0 {
		return false, nil
	}
	remapped := !r.started || r.generation != r.space.Generation()
	if !remapped && !slices.ContainsFunc(r.regions, r.changed) {
		return true, r.failure()
	}
	// A page may hold the GPU's results too, which must not be recorded half done.
	if err := cp.Drain(r.Device); err != nil {
		return false, err
	}
	if remapped {
		if err := r.followMappings(); err != nil {
			return false, err
		}
	}
	if !r.started {
		share := make([]byte, abi.GDSBytes)
		if err := r.Device.Read(gpu.GDS, share); err != nil {
			return false, err
		}
		r.out.put(&writeRecord{gpu.GDS}, share)
		r.started = true
	}
	for i, w := range r.regions {
		if r.changed(w) {
			r.regions[i].stamp = r.space.Watch(w.Start, w.Size)
			if err := r.recallChanges(w); err != nil {
				return false, err
			}
			r.putChanges(w.Start, w.End(), w.stamp)
		}
	}
	return true, r.failure()
}

func (r *Recorder) changed(w watched) bool { return r.space.Changed(w.Start, w.Size, w.stamp) }

// recordable leaves out stacks and Caliban's own heaps, which cannot be watched and which a console's GPU cannot reach.
func recordable(region memory.Region) bool {
	switch region.Kind {
	case memory.Reserved, memory.Stack:
		return false
	case memory.System:
		return region.Prot&memory.GPU != 0
	}
	return true
}

func (r *Recorder) followMappings() error {
	since := r.generation
	r.generation = r.space.Generation()
	added := slices.DeleteFunc(r.space.Regions(0, memory.Limit), func(region memory.Region) bool { return !recordable(region) })
	r.regions = slices.DeleteFunc(r.regions, func(w watched) bool {
		if i := slices.Index(added, w.Region); i >= 0 && !r.space.Remapped(w.Start, w.Size, since) {
			added = slices.Delete(added, i, i+1)
			return false
		}
		r.out.put(&unmapRecord{uint64(w.Start), w.Size}, nil)
		return true
	})
	for _, region := range added {
		if err := r.Device.Sync(gpu.Address(region.Start), region.Size); err != nil {
			return err
		}
		r.regions = append(r.regions, watched{region, r.space.Watch(region.Start, region.Size)})
		r.out.put(&mapRecord{uint64(region.Start), region.Size, region.Physical, uint32(region.Prot), region.Kind == memory.Direct}, nil)
		r.putContent(region)
	}
	return nil
}

var zeroPage [memory.PageSize]byte

// putContent skips the holes in the memory's file, since reading one would fill it.
func (r *Recorder) putContent(region memory.Region) {
	for at := region.Start; at < region.End(); at += memory.PageSize {
		page, offset := r.space.Backing(at, memory.PageSize)
		if hole := holeAt(r.space.File(), offset); hole >= memory.PageSize {
			at = at.Add(min(hole, region.Size)&^(memory.PageSize-1) - memory.PageSize)
		} else if len(page) > 0 && !bytes.Equal(page, zeroPage[:]) {
			r.out.put(&writeRecord{gpu.Address(at)}, page)
		}
	}
}

// recallChanges brings back what the device still has of the pages that the CPU has written too.
func (r *Recorder) recallChanges(w watched) (err error) {
	for at := w.Start; at < w.End() && err == nil; at += memory.PageSize {
		if r.space.Changed(at, memory.PageSize, w.stamp) && r.space.Held(at, memory.PageSize) {
			err = r.Device.Sync(gpu.Address(at), memory.PageSize)
		}
	}
	return err
}

func (r *Recorder) putChanges(start, end memory.Addr, since memory.Stamp) {
	for at := start; at < end; at += memory.PageSize {
		if !r.space.Changed(at, memory.PageSize, since) {
			continue
		}
		if page, _ := r.space.Backing(at, memory.PageSize); len(page) > 0 {
			r.out.put(&writeRecord{gpu.Address(at)}, page)
		}
	}
}

// Read also records what the command processor takes from outside the recorded regions, such as libSceAgc's defaults.
func (r *Recorder) Read(from gpu.Address, into []byte) error {
	if err := r.Device.Read(from, into); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	holds := func(w watched) bool { return uint64(memory.Addr(from)-w.Start) < w.Size }
	if r.started && from < gpu.GDS && !slices.ContainsFunc(r.regions, holds) {
		r.out.put(&writeRecord{from}, into)
	}
	return nil
}

// Packet is cp.Recorder's.
func (r *Recorder) Packet(queue cp.QueueID, packet pm4.Packet) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.out.put(&packetRecord{queue}, pm4.Bytes(packet))
}

// Flip records a flip, and what the CPU has drawn in its buffer.
func (r *Recorder) Flip(b *framework.ScanBuffer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.skip -= min(r.skip, 1); !r.started {
		return
	}
	flip := &flipRecord{}
	if b != nil {
		for _, w := range r.regions {
			r.putChanges(max(w.Start, b.Address&^(memory.PageSize-1)), min(w.End(), b.Address.Add(b.Bytes)), w.stamp)
		}
		flip = &flipRecord{uint64(b.Address), b.Format, uint32(b.Width), uint32(b.Height), uint32(b.Pitch), b.Tiled}
	}
	r.out.put(flip, nil)
	r.out.flush()
}
