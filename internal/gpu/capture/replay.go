package capture

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/cp"
	"github.com/caliban-hle/caliban/internal/gpu/defaults"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

// maxQueue is above the id of every queue.
const maxQueue = 0xff

// Replay is what a capture is played on.
type Replay struct {
	// List gets a line for each packet and flip.
	List io.Writer
	// Backend works on Memory, which starts empty. Without one, the capture is only listed.
	Backend gpu.Backend
	Memory  *memory.Space
	// Flip is given each flipped buffer, without its Memory and Bytes, or nil for a blank. An error ends the replay.
	Flip func(*framework.ScanBuffer) error
}

type replayer struct {
	Replay
	player         cp.Player
	busy           bool
	frame, packets int
	ticks          atomic.Uint64
	failure        atomic.Pointer[error]
}

// Play runs a capture to its end.
func (r Replay) Play(file io.Reader) error {
	p := &replayer{Replay: r, frame: 1}
	p.player = cp.NewPlayer(cp.Config{
		Backend: r.Backend, Labels: recordedLabels{cp.SpaceLabels{Space: r.Memory}}, Defaults: defaults.State(),
		Clock: func() uint64 { return p.ticks.Add(1) },
		Fail:  func(err error) { p.failure.Store(&err) },
	})
	err := read(file, p.play)
	if drained := p.drain(); err == nil {
		return drained
	}
	return err
}

// recordedLabels drops the labels that only the CPU looked at, whose memory is not in a capture.
type recordedLabels struct{ cp.SpaceLabels }

func (l recordedLabels) Store(to gpu.Address, value uint64, size int) bool {
	l.SpaceLabels.Store(to, value, size)
	return true
}

func (p *replayer) drain() error {
	if !p.busy {
		return nil
	}
	p.busy = false
	err := cp.Drain(p.Backend)
	if failure := p.failure.Load(); failure != nil {
		err = *failure
	}
	if err != nil {
		return fmt.Errorf("frame %d: %w", p.frame, err)
	}
	return nil
}

func (p *replayer) play(r record, data []byte) error {
	if packet, ok := r.(*packetRecord); ok {
		return p.packet(packet.Queue, data)
	}
	if err := p.drain(); err != nil {
		return err
	}
	if flip, ok := r.(*flipRecord); ok {
		return p.flip(flip)
	}
	if p.Backend == nil {
		return nil
	}
	var err error
	switch r := r.(type) {
	case *mapRecord:
		err = p.mapRegion(r)
	case *unmapRecord:
		err = p.Memory.Unmap(memory.Addr(r.Start), r.Size)
	case *writeRecord:
		err = p.write(r.Address, data)
	}
	if err != nil {
		return fmt.Errorf("frame %d: the capture's memory cannot be restored: %w", p.frame, err)
	}
	return nil
}

func (p *replayer) packet(queue cp.QueueID, data []byte) error {
	packet := make(pm4.Packet, len(data)/4)
	copy(pm4.Bytes(packet), data)
	if len(packet) == 0 || packet.Header().Check() != nil || packet.Header().Words() != len(packet) || queue > maxQueue {
		return damaged(errors.New("a packet is malformed"))
	}
	p.packets++
	if _, err := fmt.Fprintf(p.List, "%d:%d\t%#02x\t%v\n", p.frame, p.packets, uint32(queue), packet); err != nil || p.Backend == nil {
		return err
	}
	p.busy = true
	if err := p.player.Run(queue, packet); err != nil {
		return fmt.Errorf("frame %d, packet %d (%v): %w", p.frame, p.packets, packet, err)
	}
	return nil
}

func (p *replayer) flip(r *flipRecord) error {
	_, err := fmt.Fprintf(p.List, "%d\tflip\taddress=%#x size=%dx%d format=%#x tiled=%t\n", p.frame, r.Address, r.Width, r.Height, r.Format, r.Tiled)
	p.frame, p.packets = p.frame+1, 0
	switch {
	case err != nil:
		return err
	case r.Address == 0:
		return p.Flip(nil)
	}
	return p.Flip(&framework.ScanBuffer{
		Address: framework.Addr(r.Address), Format: r.Format, Width: int(r.Width), Height: int(r.Height), Pitch: int(r.Pitch), Tiled: r.Tiled,
	})
}

func (p *replayer) mapRegion(r *mapRecord) error {
	prot := memory.Prot(r.Prot)&^memory.Execute | memory.Read | memory.Write
	region := memory.Region{Start: memory.Addr(r.Start), Size: r.Size, Kind: memory.Flexible, Prot: prot}
	if r.Direct {
		region.Kind, region.Physical = memory.Direct, r.Physical
	}
	if _, err := p.Memory.Map(region, memory.Placement{Fixed: true}); err != nil {
		return err
	}
	return p.Memory.Discard(region.Start, region.Size)
}

// write maps pages for what was read from outside the recorded regions.
func (p *replayer) write(to gpu.Address, data []byte) error {
	for at := memory.Addr(to) &^ (memory.PageSize - 1); to < gpu.GDS && at < memory.Addr(to).Add(uint64(len(data))); at += memory.PageSize {
		if page, _ := p.Memory.Backing(at, 1); len(page) > 0 {
			continue
		}
		if err := p.mapRegion(&mapRecord{Start: uint64(at), Size: memory.PageSize}); err != nil {
			return err
		}
	}
	return p.Backend.Write(to, data)
}
