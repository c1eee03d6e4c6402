package audioout2

import fw "github.com/caliban-hle/caliban/framework"

// The layouts are those on which KytyPS5 and prosper agree. The codes for a port's format and
// rate, the gain attribute and the speaker array's parameters are AnyPS5's.

type status uint32

const (
	ok                   status = 0
	errInvalidParam      status = 0x80268001
	errNotReady          status = 0x80268008
	errInvalidRate       status = 0x8026800a
	errInvalidFormat     status = 0x8026800e
	errPortFull          status = 0x80268012
	errMasteringParam    status = 0x80268201
	errMasteringStatesID status = 0x80268204
)

// A handle names a context, a port, a user or a speaker array. None is used twice.
type handle uint64

type contextParam struct {
	MaxPorts, MaxObjectPorts, GuaranteedObjectPorts uint32
	QueueDepth                                      uint32
	Grain                                           uint32 // frames in one push
	Flags                                           uint32
	_                                               [10]uint32
}

var defaultContext = contextParam{MaxPorts: 256, MaxObjectPorts: 256, QueueDepth: 4, Grain: 512, Flags: 1}

const (
	minGrain, maxGrain = 64, 4096
	maxQueueDepth      = 64
)

type portParam struct {
	Type   portType
	_      uint16
	Format dataFormat
	Rate   uint32
	Flags  uint32
	User   handle
	_      [10]uint32
}

// A portType has its destination in the low byte.
type portType uint16

const (
	objectPort portType = 0x100 // a source in space, not a set of speakers

	toRecording portType = 5
	toHaptics   portType = 6
)

func (p portType) destination() portType { return p &^ objectPort }

// A dataFormat has the number of channels in its second byte.
type dataFormat uint32

const (
	int16Samples  dataFormat = 1
	sampleType    dataFormat = 0x7f
	standardOrder dataFormat = 0x80 // swaps the side and back channels of eight
)

type attribute struct {
	ID    uint32
	_     uint32
	Value fw.Addr
	Size  uint64
}

const (
	attributeSamples = 0 // the address of a grain of samples
	attributeGain    = 1 // a float for each channel
)

type portState struct {
	Output   uint16
	Channels uint8
	_        uint8
	Volume   int16
	_        [58]byte
}

type systemState struct {
	Loudness float32
	_        [60]byte
}

type speakerInfo struct {
	Type      uint32
	Available uint32 // a bit for each entry of Angles
	_         [2]uint32
	Angles    [16]struct{ Azimuth, Elevation int16 }
}

type vector [3]float32

type arrayParam struct {
	Positions fw.Ptr[vector]
	Count     uint32
}

const maxSpeakers = 32

// masteringStates gives, for each version of the meters, the ID and size of each of its parts.
var masteringStates = map[uint32][]statesPart{
	1: {{0x01010001, 208}, {0x01010003, 112}},
	2: {{0x01020001, 272}, {0x01010003, 112}},
}

type statesPart struct{ ID, Size uint32 }

const statesHeaderSize = 16
