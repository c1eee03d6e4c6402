package codec

import (
	"encoding/binary"
	"math"
)

// Encoding is how a title wants its samples.
type Encoding uint32

// The encodings, as Ajm numbers them.
const (
	Int16 Encoding = iota
	Int32
	Float
)

// Size returns the bytes in a sample.
func (e Encoding) Size() int {
	if e == Int16 {
		return 2
	}
	return 4
}

// Append encodes samples, and clips integers.
func (e Encoding) Append(data []byte, samples []float32) []byte {
	le := binary.LittleEndian
	scale := func(sample float32, full float64) int32 {
		return int32(math.RoundToEven(max(-full, min(float64(sample)*full, full-1))))
	}
	for _, sample := range samples {
		switch e {
		case Int16:
			data = le.AppendUint16(data, uint16(scale(sample, 1<<15)))
		case Int32:
			data = le.AppendUint32(data, uint32(scale(sample, 1<<31)))
		default:
			data = le.AppendUint32(data, math.Float32bits(sample))
		}
	}
	return data
}
