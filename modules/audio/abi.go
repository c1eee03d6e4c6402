package audio

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/pcm"
)

// The layouts here are SharpProspero's, which runs on consoles. The codes are KytyPS5's, and the
// order of the checks is shadPS4's.

// status is 0, a positive result or an error code.
type status uint32

const (
	ok                 status = 0
	errNotOpened       status = 0x80260001
	errInvalidPort     status = 0x80260003
	errInvalidPointer  status = 0x80260004
	errPortFull        status = 0x80260005
	errInvalidSize     status = 0x80260006
	errInvalidFormat   status = 0x80260007
	errInvalidRate     status = 0x80260008
	errInvalidVolume   status = 0x80260009
	errInvalidPortType status = 0x8026000a
	errAlreadyInit     status = 0x8026000e
	errNotInit         status = 0x8026000f
)

type handle int32

const (
	maxPorts   = 32
	grainStep  = 256
	maxGrain   = 2048
	fullVolume = 0x8000
	formatMask = 0xff // the rest of the word holds attributes
)

// A route says where a type of port leads.
type route struct {
	output   uint16 // the bit of portState.Output
	channels uint8
	audible  bool
}

var routes = map[int32]route{
	0:   {0x01, 2, true},  // main
	1:   {0x01, 2, true},  // background music
	2:   {0x40, 1, true},  // voice
	3:   {0x40, 1, true},  // personal
	4:   {0x04, 1, true},  // the controller's speaker
	10:  {0x04, 1, false}, // the controller's haptics
	126: {0x01, 2, true},  // 3D audio
	127: {0x80, 0, false}, // a feed for recordings
}

// formats 6 and 7 swap the side and back channels of 2 and 5, which makes no odds in stereo.
var formats = [...]pcm.Format{
	{Channels: 1}, {Channels: 2}, {Channels: 8},
	{Channels: 1, Float: true}, {Channels: 2, Float: true}, {Channels: 8, Float: true},
	{Channels: 8}, {Channels: 8, Float: true},
}

type outputParam struct {
	Handle  handle
	_       uint32
	Samples framework.Addr
}

type portState struct {
	Output   uint16
	Channels uint8
	_        uint8
	Volume   int16
	_        [26]byte
}
