package framework

// FlipQueue is the service by which a GPU driver flips. libSceVideoOut provides it.
type FlipQueue interface {
	// Reserve queues a flip, with the arguments of sceVideoOutSubmitFlip. The driver sets the
	// buffer's label. The flip counts as pending at once, and happens after ready is called. A refusal is
	// a nil ready and VideoOut's error code. ready does not block, and any goroutine may call it.
	Reserve(handle, buffer, mode int32, arg int64) (ready func(), code uint32)
	// Label returns the address of a buffer's 64-bit label, which becomes 0 when a flip takes the
	// buffer off the screen.
	Label(handle, buffer int32) (Addr, bool)
	// SetScanout routes every later flip through the driver, whoever queued it. A driver that
	// closes calls Display.Release and passes nil here, which waits for a flip in progress.
	SetScanout(Scanout)
}

// FlipQueueFull is the code with which Reserve refuses a flip that may fit later.
const FlipQueueFull = 0x80290012

// Scanout is a GPU driver's part in flips. Its methods run on the video clock's goroutine, and
// may call Reserve and Label.
type Scanout interface {
	// Scan presents a buffer on the window that the driver has claimed, if any, and returns the
	// picture that a screenshot would show. It should not wait for the screen. Buffer is nil for a
	// blank flip, whose result is ignored.
	Scan(buffer *ScanBuffer) Picture
	// Flipped is called once the flip's status, labels and events are up to date.
	Flipped()
}

// ScanBuffer is a display buffer that a title has registered.
type ScanBuffer struct {
	Address       Addr
	Bytes         uint64
	Format        uint64 // as in sceVideoOutSetBufferAttribute2
	Encoding      Encoding
	BlueFirst     bool
	Width, Height int
	Pitch         int  // in pixels, if not tiled
	Tiled         bool // SW_64KB_R_X
	// Memory is the picture that guest memory holds.
	Memory Picture
}

// Encoding is how a display buffer's pixels stand for light.
type Encoding uint8

// The encodings. The first four take 32 bits for a pixel.
const (
	SRGB8 Encoding = iota
	SRGB10
	Linear10
	PQ10 // with BT.2020's primaries
	LinearHalf
)
