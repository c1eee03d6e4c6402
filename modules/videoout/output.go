package videoout

import "github.com/caliban-hle/caliban/framework"

// televisionScale is the output's size in multiples of 1920x1080, which is also the code for it.
func (v *video) televisionScale() uint32 {
	if v.options.Resolution == "2160p" {
		return 2
	}
	return 1
}

func (v *video) getOutputStatus(t *framework.Thread, h handle, out framework.Ptr[outputStatus]) status {
	return v.withPort(h, func(*port) status {
		return store(t, out, outputStatus{Resolution: v.televisionScale(), DynamicRange: standardRange, RefreshRate: refresh5994})
	})
}

func (v *video) getResolutionStatus(t *framework.Thread, h handle, out framework.Ptr[resolutionStatus]) status {
	width, height := 1920*v.televisionScale(), 1080*v.televisionScale()
	return v.withPort(h, func(*port) status {
		return store(t, out, resolutionStatus{Width: width, Height: height, PaneWidth: width, PaneHeight: height, RefreshRate: refresh5994, Inches: 50})
	})
}

func (*video) initializeOutputOptions(t *framework.Thread, out framework.Ptr[outputOptions]) status {
	return store(t, out, outputOptions{})
}

const supported, unsupported status = 1, 0

func (v *video) isOutputSupported(t *framework.Thread, h handle, mode uint64, options framework.Ptr[outputOptions], reserved framework.Addr, reserved2 uint64) status {
	return v.withPort(h, func(*port) status {
		given, readable := options.Load(t)
		switch {
		case reserved != 0 || reserved2 != 0:
			return errInvalidValue
		case options != 0 && (!readable || given != outputOptions{}):
			return errInvalidOption
		case mode == defaultOutputMode:
			return supported
		case mode == highRefreshMode:
			return unsupported
		}
		return errUnsupportedOutputMode
	})
}

func (v *video) configureOutput(t *framework.Thread, h handle, mode uint64, options framework.Ptr[outputOptions], reserved framework.Addr, reserved2 uint64) status {
	switch s := v.isOutputSupported(t, h, mode, options, reserved, reserved2); s {
	case supported:
		return v.withPort(h, func(p *port) status {
			v.trigger(p, outputModeEvent, int64(mode))
			return ok
		})
	case unsupported:
		return errUnavailableOutputMode
	default:
		return s
	}
}

// setGamma fills in the first field of the colour settings.
func (*video) setGamma(t *framework.Thread, settings framework.Ptr[float32], gamma float32) status {
	if !(gamma >= 0.1 && gamma <= 2) {
		return errInvalidValue
	}
	return store(t, settings, gamma)
}
