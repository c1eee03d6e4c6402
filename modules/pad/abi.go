package pad

import "github.com/caliban-hle/caliban/framework"

// The codes and layouts here are SharpProspero's, which runs on consoles, and agree with SDL's
// PS5 back end. Those of the device classes are KytyPS5's; the user errors and the extended
// information are shadPS4's.

// status is 0, a positive result or an error code.
type status uint32

const (
	ok                status = 0
	errInvalidArg     status = 0x80920001
	errInvalidHandle  status = 0x80920003
	errAlreadyOpened  status = 0x80920004
	errNotInitialized status = 0x80920005
	errNoHandle       status = 0x80920008
	errInvalidUser    status = 0x809b0001
)

type handle int32

type portType int32

const (
	standardPort      portType = 0
	specialPort       portType = 2
	remoteControlPort portType = 16
)

const (
	maxSamples = 64

	touchWidth, touchHeight = 1920, 943
	touchDensity            = 44.86 // dots per millimetre
	stickDeadZone           = 30

	advancedVibration, compatibleVibration = 1, 2
)

type sample struct {
	Buttons         framework.Buttons
	Axes            [framework.AxisCount]uint8
	_               [2]byte
	Orientation     quaternion
	Acceleration    vector
	AngularVelocity vector
	TouchCount      uint8
	_               [7]byte
	Touches         [2]touch
	Connected       bool
	_               [3]byte
	Timestamp       uint64 // microseconds
	_               [16]byte
	ConnectedCount  uint8
	_               [15]byte
}

type touch struct {
	X, Y uint16
	ID   uint8
	_    [3]byte
}

type information struct {
	TouchDensity            float32
	TouchWidth, TouchHeight uint16
	DeadZones               [2]uint8
	_                       uint8 // connection type: local
	ConnectedCount          uint8
	Connected               bool
	_                       [3]byte
	_                       [3]uint32 // device class: standard
}

type extendedInformation struct {
	information
	_ [4]uint32
}

// classInformation is all zero for a standard controller.
type classInformation [5]uint32

type classData struct {
	_     uint32 // device class: standard
	Valid bool
	_     [19]byte
}

type vibration struct{ Large, Small uint8 }

type triggerMode uint32

const (
	triggerOff triggerMode = iota
	triggerFeedback
	triggerWeapon
	triggerVibration
	triggerFeedbackByPosition
	triggerSlope
	triggerVibrationByPosition
)

// triggerEffect's layout, and that of each mode's data, is the one in Valve's isteamdualsense.h.
type triggerEffect struct {
	Mode triggerMode
	_    uint32
	Data [48]uint8
}

type triggerEffects struct {
	Mask    uint8
	_       [7]byte
	Effects [2]triggerEffect
}

type triggerState int32

const (
	stateOff triggerState = iota
	feedbackStandby
	feedbackActive
	weaponStandby
	weaponPulling
	weaponFired
	vibrationStandby
	vibrationActive
)
