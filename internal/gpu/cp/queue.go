package cp

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

const (
	// turnPackets bounds a queue's turn, so that one that loops for ever holds up nothing else.
	turnPackets = 4096
	// prefetchWords is how far ahead a buffer is read.
	prefetchWords = 1024
	// maxDepth is well above the two levels of buffers that the hardware has.
	maxDepth = 8
	// pastWords is how much of each earlier packet a report shows.
	pastWords = 10
)

// buffer is a command buffer that a queue is in.
type buffer struct {
	start   gpu.Address
	at, end int      // in words
	fetched []uint32 // from at on
	room    []uint32
}

// past is a packet that has run. It stays where it was until that is needed for others, and then moves to kept.
type past struct {
	packet pm4.Packet
	kept   [pastWords]uint32
}

// queue is one stream of packets, with registers of its own.
type queue struct {
	*Processor
	id QueueID

	// Guarded by the processor's lock.
	submitted []Submission
	waitingIn pm4.Packet

	buffers []buffer // the innermost last
	done    func()
	history [8]past
	packets uint

	recording recording
	state
}

// errWait suspends a queue. Its packet runs again later.
var errWait = errors.New("waiting")

// turn runs packets until the queue is empty, waits or has had its share.
func (q *queue) turn() (packets int, err error) {
	for ; packets < turnPackets && (len(q.buffers) > 0 || q.begin()); packets++ {
		b := q.top()
		if b.at >= b.end {
			q.leave()
			continue
		}
		if q.Recorder == nil && len(q.waitingIn) == 0 {
			if q.setUserData(b); b.at >= b.end {
				continue
			}
		}
		at := position{b.start, b.at} // the packet may replace the buffer
		var packet pm4.Packet
		if words := b.fetched; len(words) > 0 && uint(pm4.Header(words[0]).Plain()-1) < uint(len(words)) {
			packet = words[:pm4.Header(words[0]).Plain()]
		} else if packet, err = q.next(b); err != nil {
			return packets, q.report(at, packet, err)
		}
		q.history[q.packets%uint(len(q.history))].packet = packet
		b.at, b.fetched = b.at+len(packet), b.fetched[len(packet):]
		if q.Recorder == nil {
			err = q.execute(packet)
		} else {
			err = q.executeRecorded(packet)
		}
		if err != nil || len(q.waitingIn) > 0 {
			if err = q.settle(at, packet, err); errors.Is(err, errWait) {
				break
			} else if err != nil {
				return packets, err
			}
		}
		q.packets++
	}
	return packets, nil
}

// setUserData runs the packets at the buffer's position that set nothing but user data, as most do.
func (q *queue) setUserData(b *buffer) {
	const kindMask, kind = 3<<30 | 0xff<<8 | pm4.Predicated, 3<<30 | pm4.Header(pm4.SetShReg)<<8
	words, at := b.fetched, 0
	for at+2 < len(words) && pm4.Header(words[at])&kindMask == kind {
		first, count := words[at+1], words[at]>>16&0x3fff
		end := at + 2 + int(count)
		if first >= uint32(len(userDataFrom)) || count-1 >= uint32(userDataFrom[first]) || end > len(words) {
			break
		}
		q.history[q.packets%uint(len(q.history))].packet = words[at:end:end]
		for i := at + 2; i < end; i++ {
			q.registers.Shader[first] = words[i]
			first++
		}
		q.packets, at = q.packets+1, end
	}
	b.at, b.fetched = b.at+at, words[at:]
}

func (q *queue) top() *buffer { return &q.buffers[len(q.buffers)-1] }

func (q *queue) begin() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.submitted) == 0 {
		return false
	}
	s := q.submitted[0]
	q.submitted = slices.Delete(q.submitted, 0, 1)
	if q.registers == nil {
		q.reset()
	}
	_ = q.enter(s.Address, len(s.Words)) // the first level always fits
	q.top().fetched, q.done, q.recording.synced = s.Words, s.Done, false
	return true
}

func (q *queue) enter(start gpu.Address, words int) error {
	depth := len(q.buffers)
	if depth == maxDepth {
		return fmt.Errorf("command buffers nest more than %d deep", maxDepth)
	}
	q.buffers = slices.Grow(q.buffers, 1)[:depth+1]
	*q.top() = buffer{start: start, end: words, room: q.top().room}
	return nil
}

func (q *queue) leave() {
	if q.buffers = q.buffers[:len(q.buffers)-1]; len(q.buffers) > 0 {
		return
	}
	// The driver's own packets between two submissions wait for the first.
	q.Backend.Barrier()
	if q.done != nil {
		q.retire(q.done)
	}
}

func (b *buffer) skip(words int) {
	b.at += words
	b.fetched = b.fetched[min(words, len(b.fetched)):]
}

func (q *queue) fetch(b *buffer, words int) error {
	if len(b.fetched) >= words {
		return nil
	}
	if left := b.end - b.at; words > left {
		return fmt.Errorf("the packet has %d words, but the buffer ends after %d", words, left)
	}
	words = min(max(words, prefetchWords), b.end-b.at)
	for i := range q.history {
		p := &q.history[i]
		p.packet = p.kept[:copy(p.kept[:], p.packet)]
	}
	b.room = slices.Grow(b.room[:0], words)[:words]
	if err := q.Backend.Read(b.start+gpu.Address(4*b.at), pm4.Bytes(b.room)); err != nil {
		return err
	}
	b.fetched = b.room
	return nil
}

// position is where a packet is.
type position struct {
	buffer gpu.Address
	word   int
}

// settle deals with a packet that has failed, waits or has ended a wait. It returns nil if the queue goes on.
func (q *queue) settle(at position, packet pm4.Packet, err error) error {
	if waiting := errors.Is(err, errWait); waiting || len(q.waitingIn) > 0 {
		q.mu.Lock()
		if q.waitingIn = q.waitingIn[:0]; waiting {
			// Whoever ends the wait may patch the packets first, so they are read again.
			q.waitingIn, q.top().at, q.top().fetched = append(q.waitingIn, packet...), at.word, nil
		}
		q.mu.Unlock()
	}
	if err == nil || errors.Is(err, errWait) {
		return err
	}
	report := q.report(at, packet, err)
	if !report.Skippable() || q.Skip == nil {
		return report
	}
	q.Skip(report)
	return nil
}

// next returns the packet at the buffer's position or, with an error, what there is of it.
func (q *queue) next(b *buffer) (pm4.Packet, error) {
	if err := q.fetch(b, 1); err != nil {
		return nil, err
	}
	header := pm4.Header(b.fetched[0])
	err := header.Check()
	if err == nil {
		err = q.fetch(b, header.Words())
	}
	return b.fetched[:min(header.Words(), len(b.fetched))], err
}

// workError is the failure of a draw or dispatch, which a profile may skip.
type workError struct{ error }

func (e workError) Unwrap() error { return e.error }

// Error is a packet that could not be run.
type Error struct {
	Queue  QueueID
	Buffer gpu.Address
	Offset int // in words
	Packet string
	Before []string // oldest first
	Reason error
}

func (e *Error) Unwrap() error { return e.Reason }

// Skippable reports whether the packet is a draw or dispatch, after which the queue could go on.
func (e *Error) Skippable() bool {
	_, failedWork := errors.AsType[workError](e.Reason)
	return failedWork
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%v, word %d of the buffer at %#x: %v\npacket: %s", e.Queue, e.Offset, uint64(e.Buffer), e.Reason, e.Packet)
	if len(e.Before) > 0 {
		text += "\npackets before it:\n  " + strings.Join(e.Before, "\n  ")
	}
	return text
}

func (q *queue) report(at position, packet pm4.Packet, reason error) *Error {
	e := &Error{Queue: q.id, Buffer: at.buffer, Offset: at.word, Packet: "unreadable", Reason: reason}
	if len(packet) > 0 {
		e.Packet = packet.String()
	}
	const remembered = uint(len(q.history))
	for i := q.packets - min(q.packets, remembered-1); i < q.packets; i++ {
		p := q.history[i%remembered].packet
		e.Before = append(e.Before, p[:min(len(p), pastWords)].String())
	}
	return e
}
