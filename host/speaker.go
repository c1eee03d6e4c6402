package host

import (
	"fmt"
	"unsafe"

	"github.com/veandco/go-sdl2/sdl"
)

const (
	speakerPeriod = 512 // frames that the device takes at a time
	bytesPerFrame = 4
)

// Speaker plays 16-bit stereo from a queue that SDL's own thread drains, so a pause of Go's
// collector is not heard.
//
// Its methods call SDL from the caller's thread, which SDL's audio queue allows. Going through
// SDL's thread would make the sound wait for the screen.
type Speaker struct{ device sdl.AudioDeviceID }

// OpenSpeaker opens the default sound device at rate frames a second.
func (s *System) OpenSpeaker(rate int) (*Speaker, error) {
	speaker := new(Speaker)
	err := s.do(func() (err error) {
		if err := sdl.InitSubSystem(sdl.INIT_AUDIO); err != nil {
			return err
		}
		// The default device may open even if SDL lists none.
		quietALSA()
		spec := sdl.AudioSpec{Freq: int32(rate), Format: sdl.AUDIO_S16SYS, Channels: 2, Samples: speakerPeriod}
		if speaker.device, err = sdl.OpenAudioDevice("", false, &spec, nil, 0); err != nil {
			return err
		}
		sdl.PauseAudioDevice(speaker.device, false)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("open the sound device: %w", err)
	}
	return speaker, nil
}

// Play appends frames to the queue.
func (s *Speaker) Play(frames [][2]int16) error {
	return sdl.QueueAudio(s.device, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(frames))), len(frames)*bytesPerFrame))
}

// Queued returns how many frames the device has yet to take.
func (s *Speaker) Queued() int { return int(sdl.GetQueuedAudioSize(s.device)) / bytesPerFrame }

// Lost reports whether the device has been unplugged or has failed. SDL need not drain its queue any more.
func (s *Speaker) Lost() bool { return sdl.GetAudioDeviceStatus(s.device) == sdl.AUDIO_STOPPED }
