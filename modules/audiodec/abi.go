package audiodec

import (
	"unsafe"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/codec"
)

// The layouts and codes are KytyPS5's. prosper found the same layouts for AAC in a title's code.

type status uint32

const (
	ok                status = 0
	errInvalidType    status = 0x807f0001
	errArgument       status = 0x807f0002
	errParamSize      status = 0x807f0004
	errInfoSize       status = 0x807f0005
	errInputItemSize  status = 0x807f0006
	errOutputItemSize status = 0x807f0007
	errControlPointer status = 0x807f0008
	errParamPointer   status = 0x807f0009
	errInfoPointer    status = 0x807f000a
	errInputItem      status = 0x807f000b
	errOutputItem     status = 0x807f000c
	errInputPointer   status = 0x807f000d
	errOutputPointer  status = 0x807f000e
	errInvalidHandle  status = 0x807f000f
	errWordLength     status = 0x807f0010
	errInputSize      status = 0x807f0011
	errOutputSize     status = 0x807f0012
)

type (
	handle  int32
	codecID uint32
)

const (
	atrac9 codecID = 1 + iota
	mp3
	aac
)

const word24 = 0

var encodings = map[uint32]codec.Encoding{1: codec.Int16, 2: codec.Float}

// A control's parameters are their size, the word length and the codec's own words. Its
// information is its size, what the codec has found, and a result.
type control struct {
	Param, Info   fw.Ptr[uint32]
	Input, Output fw.Ptr[item]
}

type item struct {
	Size, _   uint32
	Address   fw.Addr
	Length, _ uint32
}

type kind struct {
	create                func(codec.Options) (codec.Decoder, error)
	paramWords, infoWords uint32
	describe              func(f codec.Format, own []uint32) []uint32
}

var kinds = map[codecID]*kind{
	atrac9: {codec.NewATRAC9, 3, 9, func(f codec.Format, own []uint32) []uint32 {
		return append([]uint32{uint32(f.Channels), uint32(f.Bitrate), uint32(f.Rate)}, own...)
	}},
	mp3: {codec.NewMP3, 2, 5, func(_ codec.Format, own []uint32) []uint32 { return own[:3] }},
	aac: {codec.NewAAC, 6, 5, func(f codec.Format, own []uint32) []uint32 {
		return []uint32{uint32(f.Rate), uint32(f.Channels), own[0]}
	}},
}

func (k *kind) report(d codec.Decoder, info []uint32) {
	copy(info[1:], append(k.describe(d.Format(), d.Info()), 0))
}

// A call is a control's parts, in place.
type call struct {
	param, info   []uint32
	input, output *item
}

func (k *kind) open(t *fw.Thread, in fw.Ptr[control]) (c call, s status) {
	const itemSize = uint32(unsafe.Sizeof(item{}))
	parts, readable := in.Load(t)
	c.param, _ = parts.Param.Readable(t, uint64(k.paramWords))
	c.info, _ = parts.Info.Writable(t, uint64(k.infoWords))
	switch c.input, c.output = parts.Input.At(t), parts.Output.At(t); {
	case !readable:
		s = errControlPointer
	case c.param == nil:
		s = errParamPointer
	case c.info == nil:
		s = errInfoPointer
	case c.input == nil:
		s = errInputItem
	case c.output == nil:
		s = errOutputItem
	case c.input.Size != itemSize:
		s = errInputItemSize
	case c.output.Size != itemSize:
		s = errOutputItemSize
	case c.param[0] < 4*k.paramWords:
		s = errParamSize
	case c.info[0] != 4*k.infoWords:
		s = errInfoSize
	}
	return c, s
}
