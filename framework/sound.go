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
	// Write queues a copy of the frames: left and right, from -1 to 1. It does not block. The mixer
	// takes 256 frames at a time, and a shorter rest only once the stream has fallen silent.
	Write(frames [][2]float32)
	// Queued returns how many frames are waiting.
	Queued() int
	// Taken returns a channel that receives after the mixer has taken frames. It holds one
	// signal, so check Queued, wait, and check again.
	Taken() <-chan struct{}
	// Close ends the stream. What is queued still plays.
	Close()
}
