package pad

import "github.com/caliban-hle/caliban/framework"

// triggerThreshold is how far a trigger travels before it also counts as a button.
const triggerThreshold = 30

// state returns a port's controller, with the keyboard's share.
func (p *pads) state(port *port) framework.PadState {
	var state framework.PadState
	if port.kind == standardPort {
		state = p.input.Pad(port.player)
	}
	if state.Connected && !port.connected {
		port.connectedCount++
	}
	if port.connected = state.Connected; !state.Connected {
		state.Axes = framework.RestingPad().Axes
		return state
	}
	if port.player == 0 && len(p.bindings) > 0 {
		applyKeys(&state, p.input.Keyboard(), p.bindings)
	}
	for i, button := range [...]framework.Buttons{framework.ButtonL2, framework.ButtonR2} {
		switch travel := &state.Axes[framework.LeftTrigger+framework.Axis(i)]; {
		case *travel > triggerThreshold:
			state.Buttons |= button
		case state.Buttons&button != 0:
			*travel = 255
		}
	}
	return state
}

func (p *pads) sample(port *port) sample {
	state, now := p.state(port), p.clock.Uptime()
	s := sample{
		Buttons: state.Buttons, Axes: state.Axes, Timestamp: uint64(now.Microseconds()),
		Connected: state.Connected, ConnectedCount: port.connectedCount,
	}
	port.motion.update(&s, state, now)
	for i, finger := range state.Touches {
		// Each new contact gets the next of 128 ids.
		if finger.Down && !port.touching[i] {
			port.touchIDs[i], port.nextTouchID = port.nextTouchID, (port.nextTouchID+1)%128
		}
		if port.touching[i] = finger.Down; finger.Down {
			s.Touches[s.TouchCount] = touch{X: uint16(finger.X * (touchWidth - 1)), Y: uint16(finger.Y * (touchHeight - 1)), ID: port.touchIDs[i]}
			s.TouchCount++
		}
	}
	return s
}

func (p *pads) readState(t *framework.Thread, h handle, out framework.Ptr[sample]) status {
	return answer(p, t, h, out, p.sample)
}

// read returns how many samples it wrote.
func (p *pads) read(t *framework.Thread, h handle, out framework.Ptr[sample], count int32) status {
	if count < 1 || count > maxSamples {
		return errInvalidArg
	}
	if s := p.readState(t, h, out); s != ok {
		return s
	}
	return 1
}

func (p *pads) information(port *port) information {
	connected := p.state(port).Connected
	return information{
		TouchDensity: touchDensity, TouchWidth: touchWidth, TouchHeight: touchHeight,
		DeadZones: [2]uint8{stickDeadZone, stickDeadZone}, Connected: connected, ConnectedCount: port.connectedCount,
	}
}

func (p *pads) getInformation(t *framework.Thread, h handle, out framework.Ptr[information]) status {
	return answer(p, t, h, out, p.information)
}

func (p *pads) getExtendedInformation(t *framework.Thread, h handle, out framework.Ptr[extendedInformation]) status {
	return answer(p, t, h, out, func(port *port) extendedInformation { return extendedInformation{information: p.information(port)} })
}

func (p *pads) getClassInformation(t *framework.Thread, h handle, out framework.Ptr[classInformation]) status {
	return answer(p, t, h, out, func(*port) classInformation { return classInformation{} })
}

func (p *pads) parseClassData(t *framework.Thread, h handle, in framework.Ptr[sample], out framework.Ptr[classData]) status {
	return accept(p, t, h, in, func(_ *port, s sample) status {
		if !out.Store(t, classData{Valid: s.Connected}) {
			return errInvalidArg
		}
		return ok
	})
}
