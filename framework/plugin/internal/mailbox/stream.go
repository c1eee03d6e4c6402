package mailbox

import (
	"bytes"
	"encoding/gob"
)

// Stream carries Go values of any size through a box. Its two sides send in turn.
type Stream struct {
	box     *Box
	side    Side
	out, in bytes.Buffer
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// NewStream returns one side's end.
func NewStream(box *Box, side Side) *Stream {
	s := &Stream{box: box, side: side}
	s.encoder, s.decoder = gob.NewEncoder(&s.out), gob.NewDecoder(&s.in)
	return s
}

// Send passes a value, and with it the turn. op says what kind it is.
func (s *Stream) Send(op uint32, value any) error {
	if err := s.encoder.Encode(value); err != nil {
		return err
	}
	for b := s.box; ; {
		b.Op, b.length = op, uint32(copy(b.data[:], s.out.Next(len(b.data))))
		if b.more = uint32(min(s.out.Len(), 1)); b.more == 0 {
			b.Pass()
			return nil
		}
		if err := b.Exchange(s.side); err != nil {
			return err
		}
	}
}

// Receive waits for the other side's value and returns its op. Decode then reads it.
func (s *Stream) Receive() (op uint32, err error) {
	for b := s.box; ; b.Pass() {
		if err := b.Await(s.side); err != nil {
			return 0, err
		}
		if s.in.Write(b.bytes()); b.more == 0 {
			return b.Op, nil
		}
	}
}

// Decode reads the value that was received.
func (s *Stream) Decode(into any) error { return s.decoder.Decode(into) }
