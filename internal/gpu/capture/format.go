// Package capture records the GPU's work in a file, and plays it again without the title.
// docs/captures.md describes the format.
package capture

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/cp"
)

const (
	signature = "Caliban capture "
	version   = "1\n"
	// maxData bounds what follows a record's fixed part.
	maxData = 1 << 20
)

// kind is stored, so the numbers never change.
type kind uint32

const (
	kindMap kind = 1 + iota
	kindUnmap
	kindWrite  // followed by the bytes
	kindPacket // followed by the words
	kindFlip
)

// A record is a header, the kind's fixed part and DataBytes more, all little-endian.
type header struct {
	Kind      kind
	DataBytes uint32
}

type record interface{ kind() kind }

type (
	// mapRecord adds zeroed memory. Direct memory shares its bytes with other windows on Physical.
	mapRecord struct {
		Start, Size, Physical uint64
		Prot                  uint32
		Direct                bool
	}
	unmapRecord  struct{ Start, Size uint64 }
	writeRecord  struct{ Address gpu.Address }
	packetRecord struct{ Queue cp.QueueID }
	// flipRecord has the fields of framework.ScanBuffer. A blank flip has no address.
	flipRecord struct {
		Address, Format      uint64
		Width, Height, Pitch uint32
		Tiled                bool
	}
)

func (*mapRecord) kind() kind    { return kindMap }
func (*unmapRecord) kind() kind  { return kindUnmap }
func (*writeRecord) kind() kind  { return kindWrite }
func (*packetRecord) kind() kind { return kindPacket }
func (*flipRecord) kind() kind   { return kindFlip }

var le = binary.LittleEndian

// writer keeps its first error.
type writer struct {
	zip     *gzip.Writer
	scratch []byte
	err     error
}

func newWriter(to io.Writer) *writer {
	w := &writer{}
	_, w.err = io.WriteString(to, signature+version)
	w.zip, _ = gzip.NewWriterLevel(to, gzip.BestSpeed) // the level is valid
	return w
}

func (w *writer) put(r record, data []byte) {
	if w.err != nil {
		return
	}
	w.scratch = le.AppendUint32(le.AppendUint32(w.scratch[:0], uint32(r.kind())), uint32(len(data)))
	if w.scratch, w.err = binary.Append(w.scratch, le, r); w.err == nil {
		// Guest memory may change under the compressor, which reads it twice.
		w.scratch = append(w.scratch, data...)
		_, w.err = w.zip.Write(w.scratch)
	}
}

// flush makes the file readable up to here, even if the run is killed.
func (w *writer) flush() {
	if w.err == nil {
		w.err = w.zip.Flush()
	}
}

// ErrCutShort means that a capture's run was killed, or its disk full. What came before has been played.
var ErrCutShort = errors.New("the capture is cut short")

// read calls use for each record. The data is valid until use returns.
func read(from io.Reader, use func(record, []byte) error) error {
	in := bufio.NewReader(from)
	line, err := in.ReadSlice('\n')
	found, signed := bytes.CutPrefix(line, []byte(signature))
	switch {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull):
		return err
	case !signed:
		return errors.New("not a capture: make one with run --capture")
	case string(found) != version:
		return fmt.Errorf("the capture has version %.20q, and this Caliban reads version %s", bytes.TrimSpace(found), strings.TrimSpace(version))
	}
	zip, err := gzip.NewReader(in)
	if err != nil {
		return damaged(err)
	}
	records, data := bufio.NewReader(zip), make([]byte, maxData)
	for {
		var h header
		if err := binary.Read(records, le, &h); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return damaged(err)
		}
		r := newRecord(h.Kind)
		if r == nil || h.DataBytes > maxData {
			return damaged(fmt.Errorf("a record of kind %d with %d bytes", h.Kind, h.DataBytes))
		}
		if err = binary.Read(records, le, r); err == nil {
			_, err = io.ReadFull(records, data[:h.DataBytes])
		}
		if err != nil {
			return damaged(err)
		}
		if err := use(r, data[:h.DataBytes]); err != nil {
			return err
		}
	}
}

func newRecord(k kind) record {
	switch k {
	case kindMap:
		return new(mapRecord)
	case kindUnmap:
		return new(unmapRecord)
	case kindWrite:
		return new(writeRecord)
	case kindPacket:
		return new(packetRecord)
	case kindFlip:
		return new(flipRecord)
	}
	return nil
}

func damaged(cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		return ErrCutShort
	}
	return fmt.Errorf("the capture is damaged: %w", cause)
}
