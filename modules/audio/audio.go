// Package audio is libSceAudioOut: ports that take blocks of samples in real time.
package audio

import (
	"errors"
	"slices"
	"sync"
	"time"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
	"github.com/caliban-hle/caliban/modules/internal/pcm"
)

const library = "libSceAudioOut"

func init() {
	fw.Register(library, newAudio,
		fw.Func0("sceAudioOutInit", (*audio).initialize, fw.Full),
		fw.Func6("sceAudioOutOpen", (*audio).open, fw.Partial("every port is mixed to one stereo output; haptics and the recording feed are silent")),
		fw.Func1("sceAudioOutClose", (*audio).close, fw.Full),
		fw.Func2("sceAudioOutOutput", (*audio).output, fw.Full),
		fw.Func2("sceAudioOutOutputs", (*audio).outputs, fw.Full),
		fw.Func3("sceAudioOutSetVolume", (*audio).setVolume, fw.Full),
		fw.Func2("sceAudioOutGetPortState", (*audio).getPortState, fw.Full),
		fw.Func2("sceAudioOutGetLastOutputTime", (*audio).getLastOutputTime, fw.Full),
	)
}

type audio struct {
	sound fw.Sound
	clock fw.Clock

	mu          sync.Mutex
	initialized bool
	ports       [maxPorts]*port
}

type port struct {
	route
	format     pcm.Format
	stream     fw.SoundStream
	block      [][2]float32 // as long as the port's grain
	volumes    pcm.Gains
	lastOutput time.Duration
}

func newAudio(h fw.Host) (*audio, error) {
	sound, soundErr := fw.Need[fw.Sound](h)
	clock, clockErr := fw.Need[fw.Clock](h)
	return &audio{sound: sound, clock: clock}, errors.Join(soundErr, clockErr)
}

func (a *audio) initialize(*fw.Thread) status {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.initialized {
		return errAlreadyInit
	}
	a.initialized = true
	return ok
}

func (a *audio) open(_ *fw.Thread, _ fw.UserID, portType, _ int32, grain, rate, param uint32) status {
	a.mu.Lock()
	defer a.mu.Unlock()
	route, routed := routes[portType]
	free := slices.Index(a.ports[:], nil)
	switch {
	case !a.initialized:
		return errNotInit
	case grain == 0 || grain > maxGrain || grain%grainStep != 0:
		return errInvalidSize
	case !routed:
		return errInvalidPortType
	case rate != fw.SampleRate:
		return errInvalidRate
	case param&formatMask >= uint32(len(formats)):
		return errInvalidFormat
	case free < 0:
		return errPortFull
	}
	a.ports[free] = &port{
		route: route, format: formats[param&formatMask], stream: a.sound.OpenStream(),
		block: make([][2]float32, grain), volumes: pcm.Unity,
	}
	return status(free + 1)
}

// withPort runs f on an open port, under the lock.
func (a *audio) withPort(h handle, f func(*port) status) status {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case !a.initialized:
		return errNotInit
	case h < 1 || h > maxPorts:
		return errInvalidPort
	case a.ports[h-1] == nil:
		return errNotOpened
	}
	return f(a.ports[h-1])
}

func (a *audio) close(_ *fw.Thread, h handle) status {
	return a.withPort(h, func(p *port) status {
		p.stream.Close()
		a.ports[h-1] = nil
		return ok
	})
}

func (a *audio) output(t *fw.Thread, h handle, samples fw.Addr) status {
	return a.submit(t, []outputParam{{Handle: h, Samples: samples}})
}

func (a *audio) outputs(t *fw.Thread, list fw.Ptr[outputParam], count uint32) status {
	if count == 0 || count > maxPorts {
		return errPortFull
	}
	params, readable := list.Readable(t, uint64(count))
	if !readable {
		return errInvalidPointer
	}
	return a.submit(t, params)
}

// submit waits until each port's previous block has been taken, then queues the new ones, and
// returns their length. Null samples only wait.
func (a *audio) submit(t *fw.Thread, params []outputParam) status {
	var room [maxPorts]*port
	ports := room[:0]
	for _, param := range params {
		s := a.withPort(param.Handle, func(p *port) status {
			if slices.Contains(ports, p) {
				return errInvalidPort
			}
			if ports = append(ports, p); len(p.block) != len(ports[0].block) {
				return errInvalidSize
			}
			return ok
		})
		if s != ok {
			return s
		}
	}
	for _, p := range ports {
		p.stream.Wait(t, 0)
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	result := ok
	for i, p := range ports {
		if params[i].Samples == 0 {
			continue
		}
		data, readable := t.Memory().Readable(params[i].Samples, p.format.Size(len(p.block)))
		if !readable {
			return errInvalidPointer
		}
		if clear(p.block); p.audible {
			p.format.Add(p.block, data, &p.volumes)
		}
		p.stream.Write(p.block)
		p.lastOutput, result = a.clock.Uptime(), status(len(p.block))
	}
	return result
}

// setVolume takes the volume of each channel whose bit is set from that channel's place in the array.
func (a *audio) setVolume(t *fw.Thread, h handle, channels uint32, volumes fw.Ptr[int32]) status {
	return a.withPort(h, func(p *port) status {
		changed := p.volumes
		for channel := range p.format.Channels {
			if channels>>channel&1 == 0 {
				continue
			}
			volume, readable := volumes.Index(channel).Load(t)
			if !readable {
				return errInvalidPointer
			}
			if volume < 0 || volume > fullVolume {
				return errInvalidVolume
			}
			changed[channel] = float32(volume) / fullVolume
		}
		p.volumes = changed
		return ok
	})
}

func store[T any](t *fw.Thread, out fw.Ptr[T], value T) status {
	return kit.Store(t, out, value, errInvalidPointer)
}

func (a *audio) getPortState(t *fw.Thread, h handle, out fw.Ptr[portState]) status {
	const loudest = 127
	return a.withPort(h, func(p *port) status {
		return store(t, out, portState{Output: p.output, Channels: p.channels, Volume: loudest})
	})
}

func (a *audio) getLastOutputTime(t *fw.Thread, h handle, out fw.Ptr[uint64]) status {
	return a.withPort(h, func(p *port) status { return store(t, out, uint64(p.lastOutput.Microseconds())) })
}
