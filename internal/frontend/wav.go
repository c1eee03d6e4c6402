package frontend

import (
	"encoding/binary"
	"errors"
	"math"
	"os"

	"github.com/caliban-hle/caliban/framework"
)

const (
	wavHeaderSize = 44
	wavFrameSize  = 4
	wavFlushSize  = framework.SampleRate / 10 * wavFrameSize
)

// wavFile records 16-bit stereo. Its header is brought up to date after every write, so even
// a killed run leaves a valid file.
type wavFile struct {
	file    *os.File
	size    uint32 // bytes of samples in the file
	pending []byte
	header  []byte
	err     error // the first failure, after which nothing more is recorded
}

func createWAV(path string) (*wavFile, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	w := &wavFile{file: file}
	if w.flush(); w.err != nil {
		return nil, w.close()
	}
	return w, nil
}

func (w *wavFile) write(frames [][2]int16) {
	for _, frame := range frames {
		w.pending = binary.LittleEndian.AppendUint32(w.pending, uint32(uint16(frame[0]))|uint32(frame[1])<<16)
	}
	if len(w.pending) >= wavFlushSize {
		w.flush()
	}
}

func (w *wavFile) flush() {
	samples := w.pending
	w.pending = w.pending[:0]
	if w.err != nil {
		return
	}
	if uint64(w.size)+uint64(len(samples)) > math.MaxUint32-wavHeaderSize {
		w.err = errors.New("cut short at 4 GiB, the most that a WAV file holds")
		return
	}
	if _, w.err = w.file.WriteAt(samples, wavHeaderSize+int64(w.size)); w.err != nil {
		return
	}
	w.size += uint32(len(samples))
	w.header = appendWAVHeader(w.header[:0], w.size)
	_, w.err = w.file.WriteAt(w.header, 0)
}

func appendWAVHeader(b []byte, dataSize uint32) []byte {
	const formatSize, pcm, channels, bits = 16, 1, 2, 16
	le := binary.LittleEndian
	b = le.AppendUint32(append(b, "RIFF"...), wavHeaderSize-8+dataSize)
	b = le.AppendUint32(append(b, "WAVEfmt "...), formatSize)
	b = le.AppendUint16(le.AppendUint16(b, pcm), channels)
	b = le.AppendUint32(le.AppendUint32(b, framework.SampleRate), framework.SampleRate*wavFrameSize)
	b = le.AppendUint16(le.AppendUint16(b, wavFrameSize), bits)
	return le.AppendUint32(append(b, "data"...), dataSize)
}

func (w *wavFile) close() error {
	w.flush()
	return errors.Join(w.err, w.file.Close())
}
