package audioout2

import (
	"slices"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/pcm"
)

type port struct {
	handle  handle
	context *context
	kind    portType
	format  pcm.Format
	gains   pcm.Gains

	// Samples are read when the grain is mixed, since a title may fill its buffer after naming it.
	// One that renders several ports through the same buffer needs them as they were when named.
	samples  fw.Addr
	asNamed  []byte
	borrowed bool // another port has named the buffer since
}

func (a *audio) createPort(t *fw.Thread, h handle, in fw.Ptr[portParam], out fw.Ptr[handle]) status {
	return with(a, a.contexts, h, func(c *context) status {
		param, readable := in.Load(t)
		format := pcm.Format{Channels: int(param.Format >> 8), Float: param.Format&sampleType != int16Samples}
		switch {
		case !readable, param.Type.destination() > toHaptics, param.Format&standardOrder != 0 && format.Channels != 8:
			return errInvalidParam
		case param.Format&sampleType > int16Samples, !format.Known():
			return errInvalidFormat
		case param.Rate != fw.SampleRate:
			return errInvalidRate
		case uint64(len(c.ports)) >= uint64(c.param.MaxPorts)+uint64(c.param.MaxObjectPorts):
			return errPortFull
		}
		p := &port{context: c, kind: param.Type, format: format, gains: pcm.Unity}
		s := add(a, t, a.ports, out, p)
		if s == ok {
			p.handle, c.ports = a.last, append(c.ports, p)
		}
		return s
	})
}

func (a *audio) destroyPort(_ *fw.Thread, h handle) status {
	return with(a, a.ports, h, func(p *port) status {
		p.context.ports = slices.DeleteFunc(p.context.ports, func(other *port) bool { return other == p })
		delete(a.ports, h)
		return ok
	})
}

func (a *audio) setAttributes(t *fw.Thread, h handle, list fw.Ptr[attribute], count uint32) status {
	return with(a, a.ports, h, func(p *port) status {
		attributes, readable := list.Readable(t, uint64(count))
		if !readable && count > 0 {
			return errInvalidParam
		}
		for _, attribute := range attributes {
			if !p.set(t, attribute) {
				return errInvalidParam
			}
		}
		return ok
	})
}

func (p *port) set(t *fw.Thread, a attribute) (valid bool) {
	switch a.ID {
	case attributeSamples:
		samples, readable := fw.Ptr[fw.Addr](a.Value).Load(t)
		return readable && a.Size >= 8 && p.setSamples(t, samples)
	case attributeGain:
		gains, readable := fw.Ptr[float32](a.Value).Readable(t, min(a.Size/4, uint64(p.format.Channels)))
		copy(p.gains[:], gains)
		return readable
	}
	return true
}

func (p *port) read(t *fw.Thread, samples fw.Addr) ([]byte, bool) {
	return t.Memory().Readable(samples, p.format.Size(p.context.grain()))
}

func (p *port) setSamples(t *fw.Thread, samples fw.Addr) bool {
	if samples != 0 {
		data, readable := p.read(t, samples)
		if !readable {
			return false
		}
		p.asNamed = append(p.asNamed[:0], data...)
		for _, other := range p.context.ports {
			other.borrowed = other.borrowed || other.samples == samples
		}
	}
	p.samples, p.borrowed = samples, false
	return true
}

func (p *port) addTo(t *fw.Thread, mix [][2]float32) {
	if to := p.kind.destination(); p.samples == 0 || to == toRecording || to == toHaptics {
		return
	}
	data, readable := p.asNamed, true
	if !p.borrowed {
		data, readable = p.read(t, p.samples)
	}
	if readable { // a title may free the buffer of a port that it has finished with
		p.format.Add(mix, data, &p.gains)
	}
}

func (a *audio) getPortState(t *fw.Thread, h handle, out fw.Ptr[portState]) status {
	const mainOutput, loudest = 1, 127
	return with(a, a.ports, h, func(p *port) status {
		return store(t, out, portState{Output: mainOutput, Channels: uint8(p.format.Channels), Volume: loudest})
	})
}
