package pad

import "github.com/caliban-hle/caliban/framework"

// playerColours are the light bars' defaults: blue, red, green and pink.
var playerColours = [framework.MaxPlayers][3]uint8{{0, 0, 64}, {64, 0, 0}, {0, 64, 0}, {32, 0, 32}}

func (p *pads) sendFeedback(port *port) status {
	if port.kind == standardPort {
		p.input.SetFeedback(port.player, port.feedback)
	}
	return ok
}

func (p *pads) setVibration(t *framework.Thread, h handle, in framework.Ptr[vibration]) status {
	return accept(p, t, h, in, func(port *port, v vibration) status {
		port.feedback.LargeMotor, port.feedback.SmallMotor = v.Large, v.Small
		return p.sendFeedback(port)
	})
}

func (p *pads) setVibrationMode(_ *framework.Thread, h handle, mode int32) status {
	return p.withPort(h, func(*port) status {
		if mode != advancedVibration && mode != compatibleVibration {
			return errInvalidArg
		}
		return ok
	})
}

func (p *pads) setLightBar(t *framework.Thread, h handle, in framework.Ptr[[3]uint8]) status {
	return accept(p, t, h, in, func(port *port, colour [3]uint8) status {
		port.feedback.Light = colour
		return p.sendFeedback(port)
	})
}

func (p *pads) resetLightBar(_ *framework.Thread, h handle) status {
	return p.withPort(h, func(port *port) status {
		port.feedback.Light = playerColours[port.player]
		return p.sendFeedback(port)
	})
}
