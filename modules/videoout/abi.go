package videoout

import "github.com/caliban-hle/caliban/framework"

// The codes and layouts here are KytyPS5's. SharpProspero, which runs on consoles, has the same
// attribute, buffer and flip status. The older attribute and the resolution status are shadPS4's.

// status is 0, a positive result or an error code.
type status uint32

const (
	ok                       status = 0
	errInvalidValue          status = 0x80290001
	errInvalidAddress        status = 0x80290002
	errInvalidPixelFormat    status = 0x80290003
	errInvalidPitch          status = 0x80290004
	errInvalidResolution     status = 0x80290005
	errInvalidFlipMode       status = 0x80290006
	errInvalidTilingMode     status = 0x80290007
	errResourceBusy          status = 0x80290009
	errInvalidIndex          status = 0x8029000a
	errInvalidHandle         status = 0x8029000b
	errInvalidEventQueue     status = 0x8029000c
	errInvalidEvent          status = 0x8029000d
	errNoEmptySlot           status = 0x8029000f
	errSlotOccupied          status = 0x80290010
	errFlipQueueFull         status = framework.FlipQueueFull
	errInvalidMemory         status = 0x80290013
	errUnsupportedOutputMode status = 0x80290016
	errUnavailableOutputMode status = 0x80290019
	errInvalidOption         status = 0x8029001a
	errInvalidCategory       status = 0x8029001d
)

type handle int32

const (
	mainBus    = 0
	busCount   = 3
	maxBuffers = 16
	maxSets    = 4
	maxFlips   = 16

	blankBuffer = -1
	blackBuffer = -2

	tiledMode          = 0
	linearMode         = 1
	compressedCategory = 1
)

type flipMode int32

const (
	flipVsync      flipMode = 1
	flipAtOnce     flipMode = 2
	flipVsyncMulti flipMode = 4
	lastFlipMode   flipMode = 6 // the others are variants of vsync
)

type eventID uint64

const (
	flipEvent       eventID = 0
	vblankEvent     eventID = 1
	preVblankEvent  eventID = 2
	outputModeEvent eventID = 8
)

const (
	defaultOutputMode = 1
	highRefreshMode   = 0xf // 119.88 Hz
	refresh5994       = 3
	standardRange     = 1
)

type bufferAttribute2 struct {
	_             uint32
	Tiling        uint32
	AspectRatio   uint32
	Width, Height uint32
	Pitch         uint32
	Option        uint64
	Format        uint64
	ClearColor    uint64
	DCCControl    uint32
	_             [7]uint32
}

type bufferAttribute struct {
	Format, Tiling, AspectRatio uint32
	Width, Height, Pitch        uint32
	Option                      uint32
	_                           [3]uint32
}

type bufferAddresses struct {
	Data, Metadata framework.Addr
	_              [2]uint64
}

type flipStatus struct {
	Count, ProcessTime uint64
	_                  uint64
	Arg                int64
	_                  uint64
	ProcessTimeCounter uint64
	WaitingForGPU      int32
	Pending            int32
	Buffer             int32
	_                  uint32
	SubmitTimeCounter  uint64
	_                  [7]uint64
}

type vblankStatus struct {
	Count, ProcessTime uint64
	_                  uint64
	ProcessTimeCounter uint64
	_                  [8]uint8 // flags and phase
}

type outputStatus struct {
	Resolution, DynamicRange uint32
	RefreshRate              uint64
	_                        [4]uint64
}

type resolutionStatus struct {
	Width, Height, PaneWidth, PaneHeight uint32
	RefreshRate                          uint64
	Inches                               float32
	_                                    [4]uint32
}

type outputOptions [16]uint32

// kernelEvent is FreeBSD's struct kevent.
type kernelEvent struct {
	ID     eventID
	Filter framework.EventFilter
	_      uint16
	_      uint32
	Data   int64
	_      uint64
}
