package framework

// Mouse is the service through which a module follows the host's mouse. It does not block.
type Mouse interface {
	// Next takes the oldest change that has not been taken. With none, it returns the buttons alone, and false.
	Next() (MouseChange, bool)
}

// A MouseChange is a motion, and the buttons that were held during it.
type MouseChange struct {
	X, Y        int32  // right and down are positive
	Wheel, Tilt int32  // away from the player and right are positive
	Buttons     uint32 // from bit 0: left, right, middle, back and forward
	Connected   bool
}
