package framework

// SampleRate is the rate of every sound stream, in frames a second.
const SampleRate = 48000

// Sound is the service that mixes streams for the speaker and the recording. It takes frames
// in real time, with or without a sound device, and so paces whoever waits for it.
type Sound interface {
	OpenStream() SoundStream
}

// A SoundStream is a queue of stereo frames that are waiting to be mixed.
type SoundStream interface {
	// Write queues a copy of the frames: left and right, from -1 to 1. It does not block.
	// The mixer takes them 256 at a time.
	Write(frames [][2]float32)
	// Queued returns how many frames are waiting.
	Queued() int
	// Wait parks the thread until no more than limit frames are waiting. Keep limit a multiple of 256.
	Wait(t *Thread, limit int)
	// Close ends the stream. What is queued still plays.
	Close()
}
