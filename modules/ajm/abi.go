package ajm

import (
	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/codec"
)

// The codes, flags and sidebands are shadPS4's, and the batch's layout and the jobs' sizes
// KytyPS5's. When a job reports that its input or its room ran out is what AnyPS5 measured on a PS4.

type status uint32

const (
	ok                   status = 0
	errInvalidContext    status = 0x80930002
	errInvalidInstance   status = 0x80930003
	errInvalidBatch      status = 0x80930004
	errInvalidParameter  status = 0x80930005
	errOutOfResources    status = 0x80930007
	errAlreadyRegistered status = 0x80930009
	errNotRegistered     status = 0x8093000a
	errMalformedBatch    status = 0x80930011
	errJobCreation       status = 0x80930012
	errInvalidAddress    status = 0x80930016
)

// A result is a job's outcome, as a set of bits.
type result uint32

const (
	resultNotInitialized    result = 0x001
	resultInvalidData       result = 0x002
	resultInvalidParameter  result = 0x004
	resultPartialInput      result = 0x008
	resultNotEnoughRoom     result = 0x010
	resultSidebandTruncated result = 0x100
)

var results = map[error]result{
	codec.ErrNotInitialized: resultNotInitialized,
	codec.ErrData:           resultInvalidData,
	codec.ErrParameters:     resultInvalidParameter,
	codec.ErrPartial:        resultPartialInput,
}

type (
	contextID uint32
	batchID   uint32
	codecID   uint32
	// An instanceID has its codec above the low instanceBits.
	instanceID uint32
)

const (
	instanceBits = 14
	atrac9       = 1
)

var codecs = map[codecID]struct {
	create        func(codec.Options) (codec.Decoder, error)
	parameterSize int
}{
	0:      {codec.NewMP3, 0},
	atrac9: {codec.NewATRAC9, 8},
	2:      {codec.NewAAC, 8},
	24:     {codec.NewOpus, 12},
}

type instanceFlags uint64

const (
	loopGapless instanceFlags = 1 << 10
	atrac9RIFF  instanceFlags = 1 << 32 // a file's header gives the parameters
)

func (f instanceFlags) channels() int            { return int(f >> 3 & 15) }
func (f instanceFlags) encoding() codec.Encoding { return codec.Encoding(f >> 7 & 7) }
func (f instanceFlags) ofCodec() uint32          { return uint32(f >> 32) }

type jobFlags uint64

const (
	withCodecInfo  jobFlags = 1 << 11
	multipleFrames jobFlags = 1 << 12
	doReset        jobFlags = 1 << 13
	doInitialize   jobFlags = 1 << 14
	doResample     jobFlags = 1 << 15
	withGapless    jobFlags = 1 << 45
	withFormat     jobFlags = 1 << 46
	withStream     jobFlags = 1 << 47

	titleFlags jobFlags = 1<<16 - 1 | withGapless | withFormat | withStream
)

type batchInfo struct {
	Buffer        fw.Addr
	Used, Size    uint64
	LastJob       fw.Addr
	LastJobCaller fw.Addr
}

type batchError struct {
	Code   status
	_      uint32
	Job    fw.Addr
	Offset uint32
	_      uint32
	Caller fw.Addr
}

type buffer struct {
	Address fw.Addr
	Size    uint64
}

// A job's sideband is its result, then those of these that its flags ask for.

type resultSideband struct {
	Result result
	_      uint32 // the codec's own code
}

type streamSideband struct {
	Consumed, Written uint32
	Total             uint64
}

type formatSideband struct {
	Channels, Speakers, Rate uint32
	Encoding                 codec.Encoding
	Bitrate                  uint32
	_                        uint32
}

// speakers has WAVE's mask for each number of channels.
var speakers = map[int]uint32{1: 0x4, 2: 0x3, 4: 0x33, 6: 0x3f, 8: 0x63f}

type gaplessSideband struct {
	Total         uint32
	Skip, Skipped uint16
}

type framesSideband struct{ Frames, _ uint32 }

type resampleSideband struct {
	Ratio float32
	Held  uint32
	_     [8]uint32
}

type mp3Frame struct {
	Size                             uint64
	Channels, Samples, Bitrate, Rate uint32
	Tag                              codec.LAMETag
	TagKind                          uint32
}
